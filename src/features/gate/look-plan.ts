// When a run that goes on until its gate is decided looks at its figures, and what it does after a look.

import { LOAD_LIMITS } from '../../scenario/load.js';
import type { CellPlan } from '../../store/manifest.js';
import type { Check } from './check.js';
import type { GateResult } from './gate.js';

export type Length = Pick<CellPlan, 'passes' | 'rounds' | 'calls'>;

/** With fewer rounds, an interval comes from stretches of time, which miss some of how one turn differs from the next. */
export const FULL_ROUNDS = 5;
/** The first look comes after this share of the planned passes. */
const FIRST_SHARE = 0.4;
/** A last look is worth its part of the risk when it has this many times the rounds of the one before. */
const LEAST_GROWTH = 1.25;
/** An early look counts only a figure that is this many times its interval's reach, and this share of the limit, away. */
const CLEAR = { reaches: 1.5, share: 1 / 3 };

const commonDivisor = (a: number, b: number): number => (b === 0 ? a : commonDivisor(b, a % b));

/**
 * A cell's length at each look, doubling up to `growth` times the planned rounds. Each is a whole number of passes, in
 * rounds of one size, so that a longer one begins with the calls of a shorter one. Those up to the first that has
 * FULL_ROUNDS are there however little time there is.
 */
export function lengthsOf(planned: Length, growth: number): Length[] {
  const items = planned.calls / planned.passes;
  const passes = Math.max(1, Math.floor(FIRST_SHARE * planned.passes));
  const rounds = Math.min(passes * items, Math.max(2, Math.floor((planned.rounds * passes) / planned.passes)));
  const divisor = commonDivisor(passes, rounds);
  const block = { passes: passes / divisor, rounds: rounds / divisor };
  const most = Math.floor(
    Math.min(
      (growth * planned.passes) / block.passes,
      (growth * planned.rounds) / block.rounds,
      LOAD_LIMITS.rounds / block.rounds,
      LOAD_LIMITS.calls / (block.passes * items),
    ),
  );
  const blocks = rounds < FULL_ROUNDS ? [divisor, Math.ceil(FULL_ROUNDS / block.rounds)] : [divisor];
  for (let last = blocks.at(-1) ?? 1; most >= LEAST_GROWTH * last; blocks.push(last)) last = Math.min(most, 2 * last);
  return blocks.map((size) => ({
    passes: size * block.passes,
    rounds: size * block.rounds,
    calls: size * block.passes * items,
  }));
}

/** Whether further calls with the same items narrow its interval. Rates of items need further items. */
export const narrowsWithRounds = ({ unit, metric }: Check): boolean => unit === 'ms' || metric === 'errorRate';

function isClear({ estimate, limit, decision }: Check): boolean {
  if (decision === 'inconclusive') return false;
  if (estimate?.value == null || limit === null) return true;
  const { value, low, high } = estimate;
  const reach = value <= limit ? (high ?? value) - value : value - (low ?? value);
  return Math.abs(limit - value) >= Math.max(CLEAR.reaches * reach, CLEAR.share * limit);
}

/** The cells that need more rounds after a look. `isEarly` says whether a cell has yet to have FULL_ROUNDS. */
export function openCells(
  { decision, checks }: Pick<GateResult, 'decision' | 'checks'>,
  cells: readonly string[],
  isEarly: (cell: string) => boolean,
): string[] {
  // One stall can spoil two rounds that it would not have spoiled five.
  if (decision === 'not-valid') return cells.filter(isEarly);
  const isOpen = (check: Check): boolean =>
    narrowsWithRounds(check) &&
    (isEarly(check.cell) ? !isClear(check) : check.decision === 'inconclusive' && check.waivable);
  if (checks.some((check) => check.decision === 'fail' && !isOpen(check))) return [];
  const open = checks.filter(isOpen).flatMap(({ cell, reference }) => [cell, reference?.cell]);
  return cells.filter((cell) => open.includes(cell));
}
