import { isAbsolute, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { InputError } from '../base/errors.js';
import { plural } from '../base/format.js';
import { packageFile } from '../base/package.js';
import type { Warning } from '../base/warnings.js';
import { quoted, someOf } from '../base/words.js';
import { ageWarnings, type Frozen } from './age.js';
import { inputDigest } from './digest.js';
import { isAsFrozen, manifestFor, verifyFrozen } from './freeze.js';
import type { Item, Label } from './item.js';
import { type OpenCorpus, openCorpus, type ReadOptions } from './read.js';
import { STANDARD_INPUT } from './rows/bytes.js';
import { apportion, sum } from './sampling/apportion.js';
import { drawSample, groupBy } from './sampling/sample.js';
import type { CorpusSpec } from './workload-spec.js';

export const STARTER = 'starter';

/** A file or folder under the package's payloads/. */
export const shipped = (name: string): string => fileURLToPath(packageFile(`payloads/${name}`));

export const pathFrom = (baseDir: string, path: string): string =>
  isAbsolute(path) || path === STANDARD_INPUT ? path : join(baseDir, path);

export interface Setting {
  seed: number;
  /** What relative paths are relative to. */
  baseDir: string;
}

/**
 * With `rows`, the corpus is in memory, and `corpus` is only what messages call it. The rows of a slice are a part of
 * that file, which has been checked whole.
 */
export type HeldSpec = CorpusSpec & { rows?: readonly unknown[]; isSlice?: boolean; only?: Label };

export interface NamedCorpus extends OpenCorpus {
  /** When it has a manifest. */
  frozen?: Frozen;
}

/** The items that one corpus gave. */
export interface Share {
  spec: HeldSpec;
  corpus: NamedCorpus;
  /** Distinct among the corpora of a workload. */
  name: string;
  items: Item[];
}

export interface Gathered {
  shares: Share[];
  readings: string[];
  warnings: Warning[];
}

/** Opens a corpus as a scenario names it, and checks it against its manifest. `onItem` may see it read twice. */
export async function openNamed(spec: HeldSpec, baseDir: string, onItem?: ReadOptions['onItem']): Promise<NamedCorpus> {
  const isStarter = spec.corpus === STARTER;
  const path = isStarter ? shipped('starter.jsonl') : spec.rows ? spec.corpus : pathFrom(baseDir, spec.corpus);
  const manifest = spec.isSlice ? undefined : manifestFor(path, spec.manifest && pathFrom(baseDir, spec.manifest));
  const open = (asReleased: boolean): Promise<OpenCorpus> =>
    openCorpus(path, { ...spec, hashFields: manifest !== undefined, asReleased, onItem }, spec.sample === 'all');
  let corpus = await open(false);
  // What version 0.1 froze must give the same items as it did then.
  if (manifest && !isAsFrozen(corpus, manifest)) {
    const released = await open(true).catch(() => corpus);
    if (isAsFrozen(released, manifest)) corpus = released;
  }
  if (isStarter) corpus.readings = [`The starter corpus: ${plural(corpus.census.items, 'item')}, model-labelled.`];
  const frozen = manifest === undefined ? undefined : verifyFrozen(corpus, manifest);
  if (frozen) corpus.readings.push(`${corpus.path}: unchanged since it was frozen on ${frozen.at.slice(0, 10)}.`);
  // Warnings go into reports, which name a file as the scenario does.
  const warnings = corpus.warnings.map(({ code, message }) => ({
    code,
    message: message.replace(path, () => spec.corpus),
  }));
  return {
    ...corpus,
    frozen,
    warnings: [...warnings, ...(frozen ? ageWarnings(spec.corpus, frozen, Date.now()) : [])],
  };
}

const originalsIn = ({ spec: { only }, corpus: { index } }: Pick<Share, 'spec' | 'corpus'>): number =>
  index.originals().filter((from, at) => from === at && (!only || index.stratumOf(at).label === only)).length;

/** A corpus without a quota takes an equal part of what the quotas leave; what a small one cannot give, the others do. */
function sizesOf(opened: readonly Omit<Share, 'items' | 'name'>[], sample: number | 'all'): (number | 'all')[] {
  const open = opened.filter(({ spec }) => spec.sample === undefined);
  if (sample === 'all' || open.length === 0 || opened.length === 1)
    return opened.map(({ spec }) => spec.sample ?? sample);
  const quotas = opened.map((entry) => (entry.spec.sample === 'all' ? originalsIn(entry) : (entry.spec.sample ?? 0)));
  const left = sample - sum(quotas);
  if (left < open.length) {
    throw new InputError(
      `a sample of ${sample} leaves nothing for ${someOf(open.map(({ spec }) => spec.corpus))}. Raise it, or give each corpus its own sample.`,
    );
  }
  const available = open.map(originalsIn);
  const short = Math.max(0, left - sum(available));
  // When all of them together are too small, each is asked for more than it has, and says so.
  const parts = apportion(
    left,
    available.map((count) => ({ weight: 1, min: 1, max: count + short })),
  );
  return opened.map(
    (entry) => entry.spec.sample ?? Math.max(parts[open.indexOf(entry)] ?? 0, short ? originalsIn(entry) : 0),
  );
}

/** Where two corpora use one id, every id is put under its corpus's name. */
function separateIds(shares: Share[]): string[] {
  const ids = shares.flatMap((share) => share.items.map((item) => item.id));
  if (new Set(ids).size === ids.length) return [];
  for (const share of shares) {
    const under = (id: string): string => `${share.name}:${id}`;
    share.items = share.items.map((item) => ({
      ...item,
      id: under(item.id),
      ...(item.parent && { parent: under(item.parent) }),
    }));
  }
  return ["The corpora have ids in common, so each id is preceded by its corpus's name."];
}

function overlapWarnings(shares: readonly Share[]): Warning[] {
  if (shares.length < 2) return [];
  // Replayed conversations may well open alike.
  const all = shares.flatMap((share) =>
    share.items.flatMap((item) => (item.turn === undefined ? { share, item } : [])),
  );
  const shared = groupBy(all, ({ item }) => inputDigest(item)).filter((same) =>
    same.some(({ share }) => share !== same[0]?.share),
  );
  if (!shared[0]) return [];
  const opposite = shared.filter((same) => new Set(same.flatMap(({ item }) => item.label ?? [])).size > 1);
  const example = someOf((opposite[0] ?? shared[0]).map(({ item }) => quoted(item.id)));
  const message = `${plural(shared.length, 'input')} came from more than one corpus, ${opposite.length} of them with opposite labels (such as ${example}). Each copy counts; keep an input in one corpus only.`;
  return [{ code: opposite.length > 0 ? 'conflicting-labels' : 'duplicate-items', message }];
}

/** Reads and samples several corpora. The ids of all the items are distinct. */
export async function gather(specs: readonly HeldSpec[], sample: number | 'all', setting: Setting): Promise<Gathered> {
  const opened: Omit<Share, 'items' | 'name'>[] = [];
  for (const spec of specs) {
    const whole = sample === 'all' ? { ...spec, sample: spec.sample ?? sample } : spec;
    opened.push({ spec, corpus: await openNamed(whole, setting.baseDir) });
  }
  const sizes = sizesOf(opened, sample);
  const shares: Share[] = [];
  const warnings = opened.flatMap(({ corpus }) => corpus.warnings);
  for (const [at, { spec, corpus }] of opened.entries()) {
    const wanted = spec.name ?? corpus.name;
    const name = shares.some((share) => share.name === wanted) ? `${wanted}-${at + 1}` : wanted;
    const drawn = drawSample(name, corpus.index, {
      size: sizes[at] ?? 'all',
      seed: setting.seed,
      balance: spec.balance,
      only: spec.only,
    });
    warnings.push(...drawn.warnings);
    shares.push({ spec, corpus, name, items: await corpus.take(drawn.chosen) });
  }
  const readings = [...opened.flatMap(({ corpus }) => corpus.readings), ...separateIds(shares)];
  return { shares, readings, warnings: [...warnings, ...overlapWarnings(shares)] };
}
