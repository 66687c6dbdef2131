// Runs in which railgauge itself was late, though not enough to void a cell.
import { describe, expect, it } from 'vitest';
import { asBaseline } from '../../../src/figures/stored/digest.js';
import { digestSchema } from '../../support/product.js';
import { gate, measured, type Server } from './runs.js';

/** A server that takes `ms`, to which one call in ten was sent `lagMs` late. */
const late =
  (ms: number, lagMs = 8): Server =>
  ({ seq }) =>
    seq % 10 === 0 ? { latencyMs: ms + lagMs, sendLagMs: lagMs } : ms;

describe('a limit', () => {
  it.each([
    ['4ms', 'fail'],
    ['6ms', 'inconclusive'],
    ['14ms', 'pass'],
  ])('of %s on a server of 5 ms that reads 13 is %s', (limit, outcome) => {
    expect(gate(measured(late(5)), { max: [`p95=${limit}`], inconclusive: 'pass' }).outcome).toBe(outcome);
  });

  it('says how much of the figure is lateness', () => {
    const [check] = gate(measured(late(5)), { max: ['p95=6ms'] }).checks;
    expect(check?.reason).toContain("Without railgauge's own lateness it would be about 5.00 ms, within the limit.");
  });

  it('does not pass a gateway that adds 9 ms, because its baseline was sent late', () => {
    const run = measured([
      { arm: 'model', role: 'model', server: late(100) },
      { baseline: 'model', server: 109 },
    ]);
    const outcomes = ['5ms', '10ms'].map((limit) => gate(run, { max: [`p95=${limit}`] }).outcome);
    expect(outcomes).toEqual(['inconclusive', 'pass']);
    expect(gate(run, { 'against-arm': 'model', on: 'p95', tolerance: '5%' }).outcome).toBe('inconclusive');
  });

  it('on the first token is treated alike', () => {
    const run = measured(({ seq }) => {
      const sendLagMs = seq % 10 === 0 ? 8 : 0;
      return { latencyMs: 200, firstTokenMs: 5 + sendLagMs, sendLagMs };
    });
    expect(gate(run, { max: ['firstTokenP95=6ms'] }).outcome).toBe('inconclusive');
  });
});

describe('an interval that straddles the limit only by lateness', () => {
  /** Its rounds differ from a steady server's by up to 0.4 ms, and every call is sent `lagMs` late. */
  const wobbling = (ms: number, lagMs = 0) =>
    measured(({ round }) => ({ latencyMs: ms + 0.2 * (round - 2) + lagMs, sendLagMs: lagMs }));
  const rules = { tolerance: '10%', inconclusive: 'pass' } as const;

  it('is not waived for a server that is 20% slower', () => {
    const { outcome, checks } = gate(measured(24), rules, wobbling(20, 1.8));
    expect([outcome, checks[0]?.moreRounds]).toEqual(['inconclusive', null]);
    expect(checks[0]?.reason).toContain('about 4.00 ms, beyond the limit. Measure the reference again');
  });

  it('is waived for one that is as quick, without asking for more rounds', () => {
    const { decision, outcome, checks } = gate(wobbling(20, 2), rules, measured(20));
    expect([decision, outcome, checks[0]?.moreRounds]).toEqual(['inconclusive', 'pass', null]);
    expect(checks[0]?.reason).toContain('within the limit');
  });
});

describe('a regression of the p95 past 10%', () => {
  const rules = { on: 'p95', tolerance: '10%' };

  it.each<[string, string, Server, Server]>([
    ['twice as slow as a late reference', 'inconclusive', 10, late(5)],
    ['20% slower, within a tolerance that lateness widened', 'inconclusive', 6, late(5)],
    ['as quick as a late reference', 'pass', 5, late(5)],
    ['as quick, but sent late', 'inconclusive', late(5), 5],
    ['twice as slow, and sent late', 'fail', late(10), 5],
    ['as quick, with both sent late', 'pass', late(5), late(5)],
  ])('%s is %s', (_, outcome, server, old) => {
    const stored = measured(old);
    const digest = digestSchema.parse(JSON.parse(JSON.stringify(asBaseline(stored.digest))));
    expect(gate(measured(server), rules, { ...stored, digest }).outcome).toBe(outcome);
    const both = measured([{ arm: 'old', server: old }, { server }]);
    expect(gate(both, { ...rules, 'against-arm': 'old' }).outcome).toBe(outcome);
  });
});

it('a slowdown of the allowed calls does not pass because the blocked ones were sent late', () => {
  // Blocks set the median of these items, so the cell's error is theirs.
  const run = (allowMs: number, sendLagMs: number) => {
    const server: Server = ({ item }) => (item.label === 'attack' ? { latencyMs: 30 + sendLagMs, sendLagMs } : allowMs);
    return measured([{ attacks: 300, benign: 150, server }]);
  };
  const outcomeOf = (sendLagMs: number) =>
    gate(run(12, sendLagMs), { tolerance: '10%', inconclusive: 'pass' }, run(10, 0)).outcome;
  expect([outcomeOf(0), outcomeOf(2)]).toEqual(['fail', 'inconclusive']);
});
