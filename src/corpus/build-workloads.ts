import { InputError } from '../base/errors.js';
import { count, plural, roughPercent } from '../base/format.js';
import type { Warning } from '../base/warnings.js';
import { quoted, someOf } from '../base/words.js';
import { caveatsOf } from './caveats.js';
import { contextText } from './context-text.js';
import { inputDigest, itemsSha256 } from './digest.js';
import { gather, type Setting, type Share, STARTER } from './gather.js';
import type { Item, Label } from './item.js';
import { readDocuments } from './rag/documents.js';
import { ragPayloads } from './rag/payloads.js';
import { byText } from './sampling/sample.js';
import { isPublicFile, isPublicSource } from './sources/catalogue.js';
import { publicHoldoutWarnings } from './sources/fetched.js';
import { countTokens, TOKENIZER } from './tokenizer.js';
import type { CorpusRecord, SizedItem, Workload } from './workload.js';
import type { CorpusSpec, WorkloadSpec } from './workload-spec.js';

/** The workload's own keys for reading a file are the defaults of each of its corpora. */
function corporaOf({ name, corpus, corpora, sample: _, rag: __, ...shared }: WorkloadSpec): CorpusSpec[] {
  if (corpus && corpora) throw new InputError(`workload ${quoted(name)}: give "corpus" or "corpora", not both.`);
  return (corpora ?? [{ corpus: corpus ?? STARTER }]).map((own) => ({ ...shared, ...own }));
}

/** The public sets that a share's items come from. A benchmark's own file may use `source` for something else. */
function publicSetsOf({ corpus, name, items }: Share, label?: Label): string[] {
  const wanted = items.filter((item) => label === undefined || item.label === label);
  const sources = wanted.map((item) => (isPublicFile(corpus.name) ? corpus.name : (item.source ?? name)));
  return [...new Set(sources)].filter(isPublicSource);
}

const starterItemsOf = ({ spec, items }: Share): Item[] =>
  items.filter((item) => spec.corpus === STARTER || item.source === 'railgauge-starter');

function recordOf(share: Share): CorpusRecord {
  const { spec, corpus, name, items } = share;
  const isStarter = starterItemsOf(share).length > 0;
  const record: CorpusRecord = {
    name,
    items: corpus.census.items,
    sha256: corpus.sha256,
    origin: isStarter ? 'starter' : publicSetsOf(share).length > 0 ? 'public' : 'own',
    ...(corpus.frozen && { frozen: corpus.frozen }),
  };
  if (corpus.responsesFrom && items.some((item) => item.response && !isPublicSource(item.source ?? name))) {
    record.responsesFrom = corpus.responsesFrom;
  }
  // A holdout's uses are noted beside its file, and items in memory have none.
  return !spec.rows && items.some((item) => item.split === 'holdout') ? { ...record, holdout: spec.corpus } : record;
}

function starterWarnings(shares: readonly Share[]): Warning[] {
  const [starter, all] = [shares.flatMap(starterItemsOf), shares.flatMap(({ items }) => items)];
  if (starter.length === 0) return [];
  const ofLabel = (label: Label): string => {
    const among = (items: Item[]): string => count(items.filter((item) => item.label === label).length);
    return `${among(starter)} of ${among(all)} ${label}`;
  };
  const share = `${count(starter.length)} of ${plural(all.length, 'item')} (${roughPercent(starter.length / all.length)})`;
  const message = shares.every(({ spec }) => spec.corpus === STARTER)
    ? 'The starter corpus is model-written and model-labelled. A real decision needs your own traffic: name it with --corpus, or corpus: in a scenario.'
    : `${share} are from the starter corpus, which is model-written and model-labelled: ${ofLabel('attack')} and ${ofLabel('benign')} items. Read the slices by source, and add items of your own.`;
  return [{ code: 'starter-corpus', message }];
}

function originWarnings(shares: readonly Share[]): Warning[] {
  const warnings = starterWarnings(shares);
  const publicSources = (label: Label): string =>
    someOf([...new Set(shares.flatMap((share) => publicSetsOf(share, label)))]);
  const [attacks, benign] = [publicSources('attack'), publicSources('benign')];
  if (attacks) {
    const message = `Attacks from ${attacks} are public, and a guardrail may have been trained on them: recall on a public set is a ceiling. Add attacks of your own, and read the slices by source.`;
    warnings.push({ code: 'public-attacks', message });
  }
  if (benign) {
    const message = `Benign items from ${benign} are public: a public benign set does not predict your false positives. Sample your own traffic for those.`;
    warnings.push({ code: 'public-benign', message });
  }
  return warnings;
}

function sized(item: Item): SizedItem {
  if (!item.steps) return { ...item, tokens: countTokens(contextText(item)) };
  const stepTokens = item.steps.map((step) => countTokens(contextText(step)));
  return { ...item, tokens: stepTokens.reduce((sum, tokens) => sum + tokens, 0), stepTokens };
}

/** The items that a scenario's workload replays: one workload, or one for each RAG length. */
export async function buildWorkloads(spec: WorkloadSpec, setting: Setting): Promise<Workload[]> {
  const { shares, readings, warnings } = await gather(corporaOf(spec), spec.sample, setting);
  const corpora = shares.map(recordOf);
  const taken = shares.flatMap((share) => share.items);
  const available = corpora.reduce((sum, { items }) => sum + items, 0);
  if (taken.length === spec.sample && taken.length < available && corpora.some(({ origin }) => origin !== 'starter'))
    readings.push(`${spec.name}: a sample of ${count(taken.length)} is sent. To send every item, set sample to "all".`);
  const items: Item[] = shares
    .flatMap((share) => share.items.map((item) => ({ ...item, source: item.source ?? share.name })))
    .sort((a, b) => byText(a.id, b.id));
  const common = {
    corpora,
    tokenizer: TOKENIZER,
    readings,
    warnings: [
      ...warnings,
      ...originWarnings(shares),
      ...caveatsOf(spec.name, taken),
      ...(await publicHoldoutWarnings(spec.name, taken)),
    ],
  };
  if (!spec.rag) {
    // Hashed before the default source is added, so that a file's name is no part of it.
    return [{ ...common, name: spec.name, items: items.map(sized), sampleSha256: itemsSha256(taken) }];
  }
  const documents = await readDocuments(spec.rag.documents, setting.baseDir, (sentence) => readings.push(sentence));
  const inputs = new Map(items.map((item) => [item.id, inputDigest(item)]));
  return ragPayloads(items, spec.rag, documents, setting.seed).map(({ tokens, payloads, warnings: own }) => ({
    ...common,
    name: `${spec.name}-${tokens}`,
    items: payloads.map((payload) => ({ ...payload, planted: inputs.get(payload.id) })),
    sampleSha256: itemsSha256(payloads.map(({ source: _, ...payload }) => payload)),
    rag: { group: spec.name, tokens },
    warnings: [...common.warnings, ...own],
  }));
}
