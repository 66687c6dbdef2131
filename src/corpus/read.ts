import { InputError } from '../base/errors.js';
import { count, plural } from '../base/format.js';
import { groupBy, listOf } from '../base/lists.js';
import type { Warning } from '../base/warnings.js';
import { quoted } from '../base/words.js';
import { type Census, takeCensus } from './census.js';
import { digestsOf, FieldsHash, ItemsHash, keyOf } from './digest.js';
import type { Item } from './item.js';
import { type ItemSource, itemSource } from './item-source.js';
import { LIMITS } from './limits.js';
import { noSuchColumn } from './mapping/columns.js';
import type { LabelAgreement, Reading } from './mapping/item-reader.js';
import { anyOfHint } from './mapping/label-columns.js';
import { stemOf } from './rows/read-rows.js';
import { ItemIndex } from './sampling/item-index.js';
import { flagAndKey } from './wording.js';
import type { CorpusSpec } from './workload-spec.js';

export type ReadOptions = Reading &
  Pick<CorpusSpec, 'stratify'> & {
    /** False leaves `fieldsSha256` empty, which saves time on a large log that no manifest is checked against. */
    hashFields?: boolean;
    /** Is shown every item, and its place in the index, as the file is read. */
    onItem?(item: Item, at: number): void;
  };

/** What one reading of a file tells. */
export interface CorpusSummary {
  /** The file's name without its endings. */
  name: string;
  path: string;
  census: Census;
  /** Of the items, whatever their order and the file's format. */
  sha256: string;
  /** The same for each of their `fields`, by name. */
  fieldsSha256: Record<string, string>;
  /** With a second label column. */
  agreement: LabelAgreement | null;
  /** Where responses were found beside prompts, unless the user named the place. */
  responsesFrom?: string;
  /** How it was read, in sentences for the terminal. */
  readings: string[];
  warnings: Warning[];
}

export interface OpenCorpus extends CorpusSummary {
  index: ItemIndex;
  /** The items at these ascending places in the index. A large file is read again for them. */
  take(chosen: readonly number[]): Promise<Item[]>;
}

export interface Corpus extends CorpusSummary {
  items: Item[];
}

/** A corpus larger than this is read twice instead of being held. Each item is taken to cost 500 more. */
const HOLD_CHARACTERS = 32_000_000;

function tooMuchToHold(path: string): InputError {
  const limit = count(LIMITS.heldCharacters);
  return new InputError(
    `${path}: the items taken are over the limit of ${limit} characters. Take fewer with ${flagAndKey('sample')}.`,
  );
}

/** Gives items without an id one made from their content; a repeated id is numbered from the second on. */
function withIds(items: Item[]): Item[] {
  const uses = new Map(items.map((item) => [item.id, 1]));
  const unused = new Set(uses.keys());
  return items.map((item) => {
    if (item.id && unused.delete(item.id)) return item;
    const stem = item.id || digestsOf(item).contentId;
    const use = (uses.get(stem) ?? 0) + 1;
    uses.set(stem, use);
    return { ...item, id: use === 1 ? stem : `${stem}-${use}` };
  });
}

async function readAgain(
  path: string,
  source: ItemSource,
  index: ItemIndex,
  chosen: readonly number[],
): Promise<Item[]> {
  if (chosen.reduce((total, at) => total + index.get('length', at), 0) > LIMITS.heldCharacters)
    throw tooMuchToHold(path);
  // One line may hold a batch of items.
  const places = groupBy(chosen, (at) => String(index.get('place', at)));
  const items: Item[] = [];
  await source(
    (item, _, place) => {
      const left = places.get(String(place)) ?? [];
      if (keyOf(digestsOf(item).item) !== index.get('item', left[0] ?? -1)) return;
      left.shift();
      items.push(item);
    },
    (place) => places.has(String(place)),
  );
  if (items.length !== chosen.length) throw new InputError(`${path} changed while it was read. Work on a copy.`);
  return items;
}

function unlabelledWarning(path: string, census: Census, likely: readonly string[] = []): Warning {
  const hint = likely.length === 1 ? `, perhaps ${quoted(likely[0])},` : '';
  const several = likely.length > 1 ? ` ${anyOfHint(likely)}` : '';
  const message =
    census.unlabelled < census.items
      ? `${path}: no label on ${plural(census.unlabelled, 'item')}; these count for latency alone. Label them to score them.`
      : `${path} has no labels, so it measures latency alone. Name the label column${hint} with ${flagAndKey('label')}, give every row one with ${flagAndKey('labelAll')}, or label it with \`corpus label\`.${several}`;
  return { code: 'unlabelled-items', message };
}

/** Reads a file once, keeping its items only if it is small or `holdAll` is set. */
export async function openCorpus(path: string, options: ReadOptions = {}, holdAll = false): Promise<OpenCorpus> {
  const stratify = listOf(options.stratify);
  const source = itemSource(path, options, stratify);
  const index = new ItemIndex(path, stratify);
  const hash = new ItemsHash();
  const fieldsHash = new FieldsHash();
  let held: Item[] | undefined = [];
  let characters = 0;
  let fieldNames: string[] | undefined;
  const pass = await source((item, text, place) => {
    const digests = digestsOf(item);
    hash.add(digests.item);
    if (options.hashFields !== false) fieldsHash.add(item, digests);
    options.onItem?.(item, index.size);
    index.add(item, digests, text.length, place);
    fieldNames ??= ['label', 'family', ...Object.keys(item.fields ?? {})];
    characters += text.length + 500;
    if (holdAll && characters > LIMITS.heldCharacters) throw tooMuchToHold(path);
    if (!holdAll && characters > HOLD_CHARACTERS) held = undefined;
    held?.push(item);
  });
  if (index.size === 0) {
    throw new InputError(`${path} holds no items. The plainest is a line such as {"text": "…", "label": "attack"}.`);
  }
  const missing = stratify.find((_, at) => index.strata.every(({ values }) => values[at] === undefined));
  if (missing) throw new InputError(`${path}: cannot stratify; ${noSuchColumn(missing, fieldNames ?? [])}`);
  const { census, warnings } = takeCensus(path, index, pass);
  if (census.unlabelled > 0 && !options.labelAll) warnings.push(unlabelledWarning(path, census, pass.likelyLabel));
  const { agreement } = pass;
  const readings = [`${path}: ${plural(census.items, 'item')}; ${pass.reading.join('; ')}.`, ...(pass.notes ?? [])];
  if (agreement) {
    const differ = `differ on ${count(agreement.disagreements)} of ${plural(agreement.items, 'item')}`;
    const kappa = agreement.kappa?.toFixed(3) ?? 'undefined';
    readings.push(`${path}: ${agreement.columns.map(quoted).join(' and ')} ${differ}; Cohen's kappa is ${kappa}.`);
  }
  return {
    name: options.benchmark ?? stemOf(path),
    path,
    census,
    sha256: hash.sha256,
    fieldsSha256: fieldsHash.sha256,
    agreement,
    responsesFrom: pass.responsesFrom,
    readings,
    warnings: [...pass.warnings, ...warnings],
    index,
    take: async (chosen) =>
      withIds(held ? chosen.flatMap((at) => held?.[at] ?? []) : await readAgain(path, source, index, chosen)),
  };
}

/** Every item of a file, in the file's order. */
export async function readCorpus(path: string, options: ReadOptions = {}): Promise<Corpus> {
  const { index, take, ...summary } = await openCorpus(path, options, true);
  return { ...summary, items: await take(Array.from({ length: index.size }, (_, at) => at)) };
}
