import { count, plural, roughPercent } from '../../base/format.js';
import type { Warning } from '../../base/warnings.js';
import { quoted } from '../../base/words.js';
import { type Random, seededRandom, shuffle } from '../../stats/random.js';
import type { Label } from '../item.js';
import { apportionGroups, sum } from './apportion.js';
import type { ItemIndex, Stratum } from './item-index.js';

export interface SampleRequest {
  /** Of originals; their variants come along. */
  size: number | 'all';
  seed: number;
  balance?: 'proportional' | 'equal';
  /** Takes only originals with this label. */
  only?: Label;
}

interface Pool {
  stratum: Stratum;
  members: number[];
  count: number;
}

export const byText = (a: string, b: string): number => (a < b ? -1 : Number(a > b));

export function groupBy<Value>(values: Iterable<Value>, keyOf: (value: Value) => string): Value[][] {
  const groups = new Map<string, Value[]>();
  for (const value of values) {
    const key = keyOf(value);
    if (!groups.get(key)?.push(value)) groups.set(key, [value]);
  }
  return [...groups.values()];
}

/** Sets how many items each stratum gives. Groups are the values of the fields stratified by, or else the labels. */
function allot(pools: readonly Pool[], size: number, equal: boolean): void {
  const groups = groupBy(pools, ({ stratum }) =>
    JSON.stringify(stratum.values.length ? stratum.values : stratum.label),
  );
  const eachGetsOne = size >= pools.length;
  const claims = groups.map((group) => {
    const held = sum(group.map((pool) => pool.members.length));
    return group.map(({ stratum, members: { length } }) => ({
      weight: !equal ? length : stratum.values.length ? length / held : 1,
      min: eachGetsOne ? 1 : 0,
      max: eachGetsOne ? length : 1,
    }));
  });
  const counts = apportionGroups(size, claims).flat();
  for (const [at, pool] of groups.flat().entries()) pool.count = counts[at] ?? 0;
}

/** One member from each of `count` equal stretches of the members in order of length; all are equally likely. */
function spreadOverLengths(index: ItemIndex, { members, count }: Pool, random: Random): number[] {
  members.sort(
    (a, b) => index.get('length', a) - index.get('length', b) || index.get('item', a) - index.get('item', b),
  );
  // Laid end to end, each member is `count` wide and each stretch `total` wide. One that straddles two stretches is
  // drawn in the second only if it was not in the first, and then with odds that make up its share (Deville's method).
  const total = members.length;
  let last = -1;
  return Array.from({ length: count }, (_, stretch) => {
    const start = stretch * total;
    const behind = start % count;
    const straddler = (start - behind) / count;
    const ahead = behind === 0 ? 0 : count - behind;
    const takesStraddler = last !== straddler && random() * (total - behind) < ahead;
    last = takesStraddler ? straddler : Math.floor((start + ahead + Math.floor(random() * (total - ahead))) / count);
    return members[last] ?? 0;
  });
}

function shareWarnings(name: string, pools: readonly Pool[], size: number, equal: boolean): Warning[] {
  if (size < pools.length) {
    const message = `${name}: a sample of ${count(size)} cannot cover its ${count(pools.length)} strata, so some are missing and the rest have one item each. Raise the sample.`;
    return [{ code: 'strata-missing', message }];
  }
  const available = sum(pools.map((pool) => pool.members.length));
  const fair = (pool: Pool): number => (size * pool.members.length) / available;
  const moved = pools.filter((pool) => fair(pool) < 0.5 || Math.abs(pool.count - fair(pool)) >= 1);
  const [most] = moved.sort((a, b) => b.count / fair(b) - a.count / fair(a));
  if (!most) return [];
  const { label, family, values } = most.stratum;
  const which = [label ?? 'unlabelled', family, ...values.map((value) => value ?? '')].join(' / ');
  const cause = equal ? 'The balance is equal' : 'Every stratum gets an item';
  const message =
    `${name}: shares moved in the sample; ${quoted(which)} is ${roughPercent(fair(most) / size)} of the corpus and ${roughPercent(most.count / size)} of the sample. ` +
    `${cause}, so overall rates describe the sample's mix. ${equal ? 'Read them by slice.' : 'A larger sample moves them less.'}`;
  return [{ code: 'shares-moved', message }];
}

/** The places in the index of a stratified sample. It depends only on the items and the seed, not on their order. */
export function drawSample(
  name: string,
  index: ItemIndex,
  { size, seed, balance, only }: SampleRequest,
): { chosen: number[]; warnings: Warning[] } {
  const originals = index.originals();
  const all: Pool[] = index.strata.map((stratum) => ({ stratum, members: [], count: 0 }));
  for (let at = 0; at < index.size; at++) if (originals[at] === at) all[index.get('stratum', at)]?.members.push(at);
  const isWanted = ({ label }: Stratum): boolean => only === undefined || label === only;
  const pools = all
    .filter((pool) => pool.members.length > 0 && isWanted(pool.stratum))
    .sort((a, b) => byText(a.stratum.name, b.stratum.name));
  const available = sum(pools.map((pool) => pool.members.length));
  if (size === 'all' || size >= available) {
    const message = `${name} has ${plural(available, only ? `${only} item` : available < index.size ? 'original' : 'item')}, fewer than the ${size} asked for, so all are used. Add items for narrower intervals, or set sample to "all".`;
    const warnings: Warning[] = size !== 'all' && size > available ? [{ code: 'small-corpus', message }] : [];
    return {
      chosen: Array.from(originals.keys()).filter((at) => isWanted(index.stratumOf(originals[at] ?? at))),
      warnings,
    };
  }
  // Shuffled so that ties between strata fall by the seed, not by the alphabet.
  allot(shuffle(pools, seededRandom(seed, 'strata')), size, balance === 'equal');
  const drawn = new Set(
    pools.flatMap((pool) => spreadOverLengths(index, pool, seededRandom(seed, 'sample', pool.stratum.name))),
  );
  const chosen: number[] = [];
  for (const [at, original] of originals.entries()) if (drawn.has(original)) chosen.push(at);
  return { chosen, warnings: shareWarnings(name, pools, size, balance === 'equal') };
}
