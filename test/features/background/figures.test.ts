import { describe, expect, it } from 'vitest';
import { compareRuns } from '../../../src/features/compare/compare.js';
import { terminalReport } from '../../../src/render/terminal.js';
import { digestSchema, FEATURES, summarise } from '../../support/product.js';
import { chooseIn } from '../choose/guards.js';
import { gate, type Measured, measured } from '../gate/runs.js';

const SOURCE = { source: 0, arm: 'app', workload: 'chat', rate: 20, arrivals: 'even', timeoutMs: 10_000 };
const [ROUNDS, CALLS] = [[0, 1, 2, 3, 4], 100];

/** The background takes 200 ms alone. `callAt` changes a call beside the guard, and `rounds` are those in the log. */
function beside(callAt: (seq: number) => object, rounds = ROUNDS): Measured {
  const run = measured([{ server: 5, plan: { beside: 'app at 20/s of chat' } }]);
  const [{ plan, events }] = run.logs.cells;
  const turn = (round: number, alone: boolean) => ({
    ...{ type: 'backgroundCalls', cell: plan.id, source: 0, round, alone, abandoned: 0 },
    calls: Array.from({ length: CALLS }, (_, seq) => ({
      ...{ seq, dueMs: 50 * seq, sendLagMs: 0, waitMs: 0, latencyMs: 200, outcome: 'allow' },
      ...(!alone && callAt(seq)),
    })),
  });
  events.push(
    { type: 'backgroundSource', cell: plan.id, ...SOURCE },
    ...ROUNDS.map((round) => ({ type: 'turnEnd', cell: plan.id, round, spanMs: 5000, unscored: 0, abandoned: 0 })),
    ...rounds.flatMap((round) => [turn(round, true), turn(round, false)]),
  );
  const summary = summarise(run.logs);
  return { ...run, summary, digest: digestSchema.parse(summary) };
}

const RULE = { max: ['p50=1s'], inconclusive: 'pass' };

describe('background load that was delivered', () => {
  const run = beside(() => ({ latencyMs: 260 }));

  it('has its own latency, and what the guard cost it', () => {
    expect(run.summary.cells[0].background).toMatchObject([
      {
        ...{ arm: 'app', delivered: true, deliveredRate: 20, calls: 500, errorRate: { value: 0 } },
        latencyMs: { p50: { value: 260 } },
        addedMs: { p50: { value: 60, low: 60, high: 60 } },
        alone: { latencyMs: { p50: { value: 200 } } },
      },
    ]);
    const report = terminalReport(run.summary, FEATURES);
    expect(report).toContain('200 → 260');
    expect(report.replace(/\s+/g, ' ')).toContain('tokens, beside app at 20/s of chat');
    expect(gate(run, RULE).outcome).toBe('pass');
  });

  it('is not held against a run without it', () => {
    expect(() => gate(measured(5), {}, run)).toThrow(/background loads differ \(none and app at 20\/s of chat\)/);
    expect(() => compareRuns([measured(5), run])).toThrow(/background loads differ/);
  });
});

describe.each([
  ['was refused', beside((seq) => (seq % 10 ? {} : { outcome: 'error', cause: 'HTTP 429', latencyMs: 1 }))],
  ['went out late', beside((seq) => (seq % 10 ? {} : { sendLagMs: 400, latencyMs: 600 }))],
  ['is missing from a turn', beside(() => ({}), [0, 1, 3, 4])],
  ['is missing from the log', measured([{ server: 5, plan: { beside: 'app at 20/s of chat' } }])],
])('background load that %s', (_, run) => {
  it('leaves its cell not valid, for a gate and for a choice', () => {
    expect(run.summary.cells[0]).toMatchObject({ valid: false, flaws: ['load-not-delivered'] });
    expect(gate(run, RULE).outcome).toBe('not-valid');
    expect(chooseIn(run, { max: { p50: '1s' } })).toMatchObject({ decision: 'not-valid', choice: null });
  });
});

describe.each([
  ['often times out', (seq: number) => (seq % 10 ? {} : { outcome: 'timeout', latencyMs: 10_000 }), /often failed/],
  ['falls behind', (seq: number) => ({ latencyMs: 200 + 20 * seq }), /fell ever further behind/],
])('background load that %s beside the guard', (_, callAt, reason) => {
  const run = beside(callAt);

  it('lets no rule pass, and says that the two do not fit together', () => {
    expect(gate(run, RULE)).toMatchObject({
      outcome: 'inconclusive',
      checks: [{ reason: expect.stringMatching(reason) }],
    });
    expect(chooseIn(run, { max: { p50: '1s' } }).choice).toBeNull();
    expect(run.summary.warnings.find(({ code }) => code === 'background-failed')?.message).toContain('do not fit');
  });
});
