import { describe, expect, it } from 'vitest';
import { compareRuns } from '../../../src/features/compare/compare.js';
import { trendOf } from '../../../src/features/trend/series.js';
import { terminalReport } from '../../../src/render/terminal.js';
import { runAnswer } from '../../../src/render/terminal-answer.js';
import { overviewTable } from '../../../src/render/terminal-overview.js';
import { digestSchema, FEATURES, summarise } from '../../support/product.js';
import { cellFor, chooseIn } from '../choose/guards.js';
import { type CellSpec, gate, type Measured, measured } from '../gate/runs.js';

interface Level extends CellSpec {
  rate: number;
  /** The mean that was in flight. */
  held: number;
  target?: number;
  limit?: 'server';
}

/** A run whose rates a pilot found. */
function piloted(...levels: Level[]): Measured {
  const run = measured(
    levels.map(({ rate, target = 8, ...spec }) => ({ ...spec, plan: { rate, pace: `${target} in flight` } })),
  );
  for (const [index, { held, target = 8, limit = null }] of levels.entries()) {
    const { plan, events } = run.logs.cells[index];
    events.push(
      { type: 'pilot', cell: plan.id, target, limit, trials: [] },
      { type: 'inFlight', cell: plan.id, round: 0, atMs: 0, forMs: 1000, mean: held, max: 2 * held },
    );
  }
  const summary = summarise(run.logs);
  return { ...run, summary, digest: digestSchema.parse(summary) };
}

const EIGHT = { server: 50, rate: 160, held: 8 };
const PAST = { server: 50, rate: 228, held: 11.4, target: 48, limit: 'server' } as const;

describe('a cell that is past capacity', () => {
  const run = piloted(EIGHT, PAST);

  it('has no figures in the brief, whose answer names it', () => {
    const rows = overviewTable(run.summary, FEATURES).rows.map((row) => row.join(' ').replace(/\s+/g, ' '));
    expect(rows[0]).toMatch(/^guard prompts 8 in flight, 160\/s ~?\d/);
    expect(rows[1]).toMatch(/^guard prompts 48 in flight( –)+ past capacity$/);
    expect(runAnswer(run.summary, FEATURES).text).toMatch(
      /^guard cannot keep up on prompts at 48 in flight; elsewhere/,
    );
  });

  it('says so, and has no figures in the row that names its load', () => {
    expect(run.summary.cells).toMatchObject([
      { inFlight: { target: 8 }, pastCapacity: false },
      { inFlight: { target: 48 }, pastCapacity: true },
    ]);
    const report = terminalReport(run.summary, FEATURES);
    expect(report.match(/p95 ms/g)).toHaveLength(1);
    expect(report).toMatch(/8 in flight[^\n]*guard adds[^\n]*50/);
    expect(/48 in flight[^\n]*guard[^\n]*/.exec(report)?.[0]).not.toContain('50');
    expect(report).toContain('guard stops keeping up just above 228/s');
  });

  it('passes no rule, even when an inconclusive gate would', () => {
    const result = gate(run, { max: ['p50=1s'], min: ['tpr=50%'], inconclusive: 'pass' });
    expect(result.outcome).toBe('inconclusive');
    expect(result.checks.filter(({ decision }) => decision === 'pass').map(({ rate }) => rate)).toEqual([160, 160]);
  });

  it('fails a limit that it misses under its lighter load', () => {
    expect(gate(piloted(PAST), { max: ['p50=10ms'] }).outcome).toBe('fail');
  });

  it('as a reference, fails no arm that did hold the load', () => {
    const holds = piloted({ server: 100, rate: 480, held: 48, target: 48 });
    expect(gate(holds, {}, piloted(PAST)).outcome).toBe('inconclusive');
  });

  it('is not called faster, and is not chosen', () => {
    const both = piloted({ ...PAST, arm: 'small' }, { arm: 'large', server: 100, rate: 480, held: 48, target: 48 });
    const [pair] = compareRuns([both]).pairs;
    expect(pair.findings).toBeNull();
    expect(pair.sentence).toMatch(/^Nothing can be concluded about small and large\. small cannot keep up with 48/);
    expect(chooseIn(both, { max: { p95: '1s' } }).choice?.arm).toBe('large');
  });

  it('counts toward no trend', () => {
    expect(trendOf([run]).series.filter(({ metric }) => metric === 'p50')).toMatchObject([
      { pace: '8 in flight', points: [{ valid: true }] },
      { pace: '48 in flight', points: [{ valid: false }] },
    ]);
  });
});

describe('a cell with fewer in flight than it names', () => {
  it('passes only a limit that leaves room for the rest', () => {
    const run = piloted({ server: 50, rate: 144, held: 7.2 });
    // With all 8 it could take 50 × 8 / 7.2 = 55.6 ms.
    expect(gate(run, { max: ['p50=55ms'] }).outcome).toBe('inconclusive');
    expect(gate(run, { max: ['p50=56ms'] }).outcome).toBe('pass');
  });

  it('passes nothing when it is far short', () => {
    const run = piloted({ server: 50, rate: 100, held: 5 });
    expect(run.summary.warnings.map(({ code }) => code)).toContain('in-flight-missed');
    expect(gate(run, { max: ['p50=1s'] }).outcome).toBe('inconclusive');
  });
});

describe('arms with rates of their own', () => {
  const against = (level: Omit<Level, 'arm'>) => piloted({ ...EIGHT, arm: 'old' }, { ...level, arm: 'new' });
  const outcome = (level: Omit<Level, 'arm'>) => gate(against(level), { 'against-arm': 'old' }).outcome;

  it('are held against each other at the same number in flight', () => {
    expect(outcome({ server: 52, rate: 154, held: 8 })).toBe('pass');
    expect(outcome({ server: 60, rate: 133, held: 8 })).toBe('fail');
  });

  it('neither pass nor fail by a lighter load on one side', () => {
    // At 8 in flight and the same rate, these would take 58.8 ms and 49.4 ms.
    expect(outcome({ server: 52, rate: 136, held: 7.07 })).toBe('inconclusive');
    expect(outcome({ server: 58, rate: 162, held: 9.4 })).toBe('inconclusive');
  });

  it('are compared with their rates in the sentence', () => {
    const { pairs, warnings } = compareRuns([against({ server: 100, rate: 80, held: 8 })]);
    expect(pairs[0].sentence).toBe(
      'new serves fewer calls a second (80 against 160); new is slower than old at p50, p95 and p99.',
    );
    expect(warnings.map(({ code }) => code)).toEqual(['separate-runs']);
  });

  it('are not called faster for a lighter load', () => {
    const [pair] = compareRuns([against({ server: 46, rate: 155, held: 7.13 })]).pairs;
    expect(pair.findings?.p50).toBe('no difference shown');
  });

  it('are chosen by what they catch, and not by speed alone', () => {
    const guard = (name: string, separation: number, medianMs: number): Level => ({
      ...cellFor({ name, separation, medianMs, blocksFrom: 2.5, hidesScores: true }, 1),
      rate: 8000 / medianMs,
      held: 8,
    });
    const run = piloted(guard('quick', 1.5, 10), guard('thorough', 5, 100));
    expect(chooseIn(run, { max: { p95: '1s', fpr: '5%' } }).choice?.arm).toBe('thorough');
  });
});

describe('a list', () => {
  const reportOf = (...plans: Record<string, unknown>[]) =>
    terminalReport(measured(plans.map((plan) => ({ server: 5, plan }))).summary, FEATURES);

  it('of rates gives one table', () => {
    const terminal = reportOf({ rate: 100 }, { rate: 200 });
    expect(terminal.match(/p95 ms/g)).toHaveLength(1);
    expect(terminal).toMatch(/prompts by rate[\s\S]*100\/s[\s\S]*200\/s/);
  });

  it('of caps gives one table', () => {
    const terminal = reportOf({ concurrency: 4 }, { concurrency: 16 });
    expect(terminal.match(/p95 ms/g)).toHaveLength(1);
    expect(terminal).toMatch(/prompts by cap[\s\S]*cap 4[\s\S]*cap 16/);
  });
});
