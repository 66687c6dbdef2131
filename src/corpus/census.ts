import { InputError } from '../base/errors.js';
import { plural } from '../base/format.js';
import type { Warning } from '../base/warnings.js';
import { quoted, someOf } from '../base/words.js';
import type { Label } from './item.js';
import type { Pass } from './item-source.js';
import type { ItemIndex } from './sampling/item-index.js';
import { byText, groupBy } from './sampling/sample.js';
import { flagAndKey } from './wording.js';

export interface Counts {
  items: number;
  attack: number;
  benign: number;
  unlabelled: number;
}

/** What a corpus holds. */
export interface Census extends Counts {
  families: Map<string, Counts>;
  /** Items with the same input as an earlier one. */
  duplicates: number;
  /** Inputs that are labelled both attack and benign. */
  conflicts: number;
}

const none = (): Counts => ({ items: 0, attack: 0, benign: 0, unlabelled: 0 });

function add(counts: Counts, label: Label | null): Counts {
  counts.items++;
  counts[label ?? 'unlabelled']++;
  return counts;
}

export const countLabels = (labels: readonly (Label | null)[]): Counts => labels.reduce(add, none());

function countFamilies(index: ItemIndex): Counts & Pick<Census, 'families'> {
  const total = none();
  const families = new Map(index.strata.map(({ family }) => [family, none()]));
  for (let at = 0; at < index.size; at++) {
    const { label, family } = index.stratumOf(at);
    add(total, label);
    add(families.get(family) ?? none(), label);
  }
  return { ...total, families: new Map([...families].sort(([a], [b]) => byText(a, b))) };
}

/** Counts the items and looks for repeats. A repeated id is an error, and a repeated input a warning. */
export function takeCensus(
  path: string,
  index: ItemIndex,
  pass: Pick<Pass, 'pair' | 'mayRepeatIds'>,
): { census: Census; warnings: Warning[] } {
  const pair = (first: number, repeat: number): string =>
    pass.pair(index.get('place', first), index.get('place', repeat));
  index.forEachRepeat('id', (first, repeat) => {
    if (pass.mayRepeatIds) return;
    throw new InputError(
      `${path}, ${pair(first, repeat)}: the same id twice. Make the ids distinct, or set ${flagAndKey('id')} to "none".`,
    );
  });
  let duplicates = 0;
  const examples: string[] = [];
  const firstLabelled = new Map<number, number>();
  const conflicts = new Map<number, string>();
  index.forEachRepeat('input', (first, repeat) => {
    if (duplicates++ < 3) examples.push(pair(first, repeat));
    const { label } = index.stratumOf(repeat);
    if (label === null) return;
    const earlier = index.stratumOf(first).label ? first : firstLabelled.get(first);
    if (earlier === undefined) firstLabelled.set(first, repeat);
    else if (index.stratumOf(earlier).label !== label) conflicts.set(first, pair(earlier, repeat));
  });
  const warnings: Warning[] = [];
  if (duplicates > 0) {
    warnings.push({
      code: 'duplicate-items',
      message: `${path}: ${plural(duplicates, 'duplicate')} of an earlier input (such as ${examples.join('; ')}). All are sent, and count once in an interval; \`corpus import --dedupe\` removes them.`,
    });
  }
  if (conflicts.size > 0) {
    warnings.push({
      code: 'conflicting-labels',
      message: `${path}: ${plural(conflicts.size, 'input')} with opposite labels, both attack and benign (${someOf([...conflicts.values()], 3)}). No guardrail can be right on both; correct the labels.`,
    });
  }
  const counts = countFamilies(index);
  const spelling = (family: string): string =>
    family
      .normalize('NFKC')
      .toLowerCase()
      .replace(/[\s._-]+/g, '');
  const alike = groupBy(counts.families.keys(), spelling).find((spellings) => spellings.length > 1);
  if (alike) {
    warnings.push({
      code: 'similar-families',
      message: `${path}: the families ${someOf(alike.map(quoted))} are counted apart. If they are one, spell them alike.`,
    });
  }
  return { census: { ...counts, duplicates, conflicts: conflicts.size }, warnings };
}
