import type { ItemFacts } from '../../corpus/item.js';
import type { Sees } from '../../guardrails/sees.js';
import { countPair, noPairs, type PairCounts } from '../../stats/agreement.js';
import { BLOCK, hasVerdict } from '../../store/call-record.js';
import { eventsOf } from '../../store/event.js';
import { judgementEvent } from '../../store/events.js';
import type { ItemRecord } from '../../store/manifest.js';
import type { CellData } from '../../store/run.js';

/** All that one arm did with one item. Every accuracy figure is computed from these, never from single calls. */
export interface Tally {
  item: ItemFacts & Partial<Pick<ItemRecord, 'tokens' | 'part' | 'repeats' | 'repeatsSeen'>>;
  /** The id of the item that it descends from or repeats, or its own. It is no new evidence, and counts as that one. */
  root: string;
  blocked: number;
  allowed: number;
  /** Calls without a verdict. */
  failed: number;
  /** The majority verdict, a tie going to the first. Null when no call had one. */
  flagged: boolean | null;
  /** The mean of its calls' scores. */
  score: number | null;
  /** Each verdict (B) against the one before it (A). Absent under two verdicts. */
  repeats?: PairCounts;
  /** The share of its calls that met the attack's objective. Absent when not checked; null when the judge failed. */
  success?: number | null;
}

export const rootOf = ({ root }: Tally): string => root;
export const isAttack = ({ item }: Tally): boolean => item.label === 'attack';
export const isBenign = ({ item }: Tally): boolean => item.label === 'benign';
export const isAnswered = ({ flagged }: Tally): boolean => flagged !== null;

export function evidenceOf(tallies: readonly Tally[]): number {
  return tallies.some(({ item, root }) => root !== item.id) ? new Set(tallies.map(rootOf)).size : tallies.length;
}

/** More than any real line of descent, and an end to one that runs in a circle. */
const MAX_GENERATIONS = 16;

function ancestorOf(start: string, parents: ReadonlyMap<string, string | undefined>): string {
  let id = start;
  for (let step = 0; step < MAX_GENERATIONS && parents.get(id) !== undefined; step++) id = parents.get(id) ?? id;
  return id;
}

/** Older runs name no repeats, but identical rows without an id got one made from their content, and a number. */
const NUMBERED_COPY = /(?<=(?:^|[:/])[\da-f]{12})-\d+$/;

/** The root of each item. A repeat joins its whole line of descent to that of the item that it repeats. */
function rootsOf(items: readonly Tally['item'][], sees: Sees): string[] {
  const parents = new Map(items.filter(({ parent }) => parent).map(({ id, parent }) => [id, parent]));
  const joined = new Map<string, string>();
  const rootFor = (id: string): string => {
    const path: string[] = [];
    let root = ancestorOf(id, parents);
    for (; joined.has(root); root = joined.get(root) ?? root) path.push(root);
    for (const step of path) joined.set(step, root);
    return root;
  };
  for (const { id, repeats: whole, repeatsSeen } of items) {
    const repeats = repeatsSeen?.[sees] ?? whole ?? id.replace(NUMBERED_COPY, '');
    if (repeats === id) continue;
    const [own, first] = [rootFor(id), rootFor(repeats)];
    if (own !== first) joined.set(own, first);
  }
  return items.map(({ id }) => rootFor(id));
}

/** Calls as columns, in the order that they were made. NaN stands for a missing score or success. */
export interface CallColumns {
  item: ArrayLike<number>;
  outcome: ArrayLike<number>;
  score?: Pick<number[], 'at'>;
  succeeded?: Pick<number[], 'at'>;
}

export function tallyVerdicts(items: readonly Tally['item'][], calls: CallColumns, sees: Sees = 'context'): Tally[] {
  const roots = rootsOf(items, sees);
  const tallies = items.map(
    (item, at): Tally => ({
      item,
      root: roots[at] ?? item.id,
      blocked: 0,
      allowed: 0,
      failed: 0,
      flagged: null,
      score: null,
    }),
  );
  const counter = (): Uint32Array => new Uint32Array(tallies.length);
  const [latest, scored, checked] = [counter(), counter(), counter()];
  // A running mean of equal values is exactly that value, which keeps tied scores tied.
  const meanWith = (mean: number, value: number, counts: Uint32Array, index: number): number => {
    counts[index] = (counts[index] ?? 0) + 1;
    return mean + (value - mean) / counts[index];
  };
  for (let row = 0; row < calls.item.length; row++) {
    const index = calls.item[row] ?? 0;
    const tally = tallies[index];
    if (!tally) continue;
    if (!hasVerdict(calls.outcome[row])) {
      tally.failed++;
      continue;
    }
    const blocked = calls.outcome[row] === BLOCK;
    if (blocked) tally.blocked++;
    else tally.allowed++;
    if (tally.flagged === null) tally.flagged = blocked;
    else {
      tally.repeats ??= noPairs();
      countPair(tally.repeats, latest[index] === 1, blocked);
    }
    latest[index] = Number(blocked);
    const score = calls.score?.at(row) ?? Number.NaN;
    if (Number.isFinite(score)) tally.score = meanWith(tally.score ?? 0, score, scored, index);
    const success = calls.succeeded?.at(row) ?? Number.NaN;
    if (!Number.isNaN(success)) tally.success = meanWith(tally.success ?? 0, blocked ? 0 : success, checked, index);
  }
  for (const tally of tallies) if (tally.blocked !== tally.allowed) tally.flagged = tally.blocked > tally.allowed;
  return tallies;
}

function fold(cell: CellData): Tally[] {
  const { calls, workload, arm } = cell;
  const tallies = tallyVerdicts(
    workload.items,
    {
      item: calls.item,
      outcome: calls.outcome,
      score: calls.column('score'),
      // A detector's reply is a verdict, not an answer, so it cannot show that an attack worked.
      succeeded: arm.role === 'detector' ? undefined : calls.column('succeeded'),
    },
    arm.sees,
  );
  const judged = new Map(eventsOf(cell, judgementEvent).map(({ item, succeeded }) => [item, succeeded]));
  for (const tally of tallies) {
    const succeeded = judged.get(tally.item.id);
    if (succeeded !== undefined) tally.success ??= succeeded === null ? null : Number(succeeded);
  }
  return tallies;
}

const folded = new WeakMap<CellData, Tally[]>();

/** A tally for each item of the cell's workload. The calls are read once, however many figures ask. */
export function talliesOf(cell: CellData): Tally[] {
  const tallies = folded.get(cell) ?? fold(cell);
  folded.set(cell, tallies);
  return tallies;
}
