import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { roundOrder } from '../../../src/engine/order.js';
import { lengthsOf, openCells } from '../../../src/features/gate/look-plan.js';
import { CASES, outcomesOf } from './looks.js';
import { byRound, type CellSpec, gate, measured } from './runs.js';

describe('the looks', () => {
  const roundsOf = (passes: number, growth: number) =>
    lengthsOf({ passes, rounds: 5, calls: 450 * passes }, growth).map(({ rounds }) => rounds);

  it('come after two rounds, after five, and then at each doubling that fits', () => {
    expect(roundsOf(5, 1)).toEqual([2, 5]);
    expect(roundsOf(5, 6)).toEqual([2, 5, 10, 20, 30]);
    expect(roundsOf(1, 4)).toEqual([5, 10, 20]);
  });

  it('are of whole passes, and leave the rounds that were taken as they were', () => {
    const whole = (max: number) => fc.integer({ min: 1, max });
    fc.assert(
      fc.property(whole(12), whole(12), whole(30), whole(4), (passes, rounds, items, growth) => {
        const calls = passes * items;
        const lengths = lengthsOf({ passes, rounds: Math.min(rounds, calls), calls }, growth);
        const [first, strata] = [lengths[0], Array(items).fill('')];
        expect(lengths.at(-1)?.rounds).toBeGreaterThanOrEqual(5);
        for (const length of lengths) {
          expect(length.calls).toBe(Math.round(length.passes) * items);
          expect(roundOrder(strata, length, first.rounds - 1, [1])).toEqual(
            roundOrder(strata, first, first.rounds - 1, [1]),
          );
        }
      }),
      { numRuns: 50 },
    );
  });

  it('widen the intervals of times and errors', () => {
    const cellOf = (plan: CellSpec['plan']) =>
      measured([{ server: byRound(10, 11, 12, 13, 14), plan }]).summary.cells[0];
    const [once, often] = [cellOf({}), cellOf({ looks: 5 })];
    // Student's t with 4 degrees of freedom has 2.776 at 97.5%, and 4.604 at 99.5%.
    const reach = ({ addedMs }: typeof once) => Math.log((addedMs?.p50.high ?? 0) / 12);
    expect(reach(often) / reach(once)).toBeCloseTo(4.604 / 2.776, 2);
    // Wilson's bound for none of n is z² / (n + z²).
    expect(often.errorRate.high).toBeCloseTo(2.576 ** 2 / (450 + 2.576 ** 2), 4);
  });
});

describe('after a look', () => {
  const goesOn = (flags: Parameters<typeof gate>[1], isEarly: boolean) => {
    const run = measured(byRound(10, 11, 12, 13, 14));
    return openCells(gate(run, flags), [run.digest.cells[0].id], () => isEarly).length > 0;
  };

  it('a run goes on for a time that is open, and not for a rate that needs more items', () => {
    expect(goesOn({ max: ['p50=13ms'] }, false)).toBe(true);
    expect(goesOn({ max: ['fpr=0.1%'] }, false)).toBe(false);
  });

  it('one failure ends it', () => {
    expect(goesOn({ max: ['p50=13ms', 'p95=1ms'] }, false)).toBe(false);
  });

  it('only a clear case ends it early', () => {
    expect(goesOn({ max: ['p50=15ms'] }, false)).toBe(false);
    expect(goesOn({ max: ['p50=15ms'] }, true)).toBe(true);
    expect(goesOn({ max: ['p50=30ms'] }, true)).toBe(false);
  });
});

describe.each(['p50, turns that differ by 5%', 'an error rate of 1%'])('simulated gates on %s', (name) => {
  it('pass a server just beyond the limit at most 2.5% of the time', () => {
    expect(outcomesOf(CASES[name], 1.001, 80).pass).toBeLessThanOrEqual(0.025);
  });
});

it('simulated gates on a clear case take at most half the default time', () => {
  const kind = CASES['p50, turns that differ by 5%'];
  const [within, beyond] = [outcomesOf(kind, 0.5, 20), outcomesOf(kind, 2, 20)];
  expect([within.pass, beyond.fail]).toEqual([1, 1]);
  expect(Math.max(within.time, beyond.time)).toBeLessThanOrEqual(0.5);
});
