import { describe, expect, test } from 'vitest';
import { compareRuns } from '../../src/features/compare/compare.js';
import { terminalComparison } from '../../src/features/compare/tables.js';
import { cellsCsv } from '../../src/render/csv.js';
import { scorecards } from '../../src/render/scorecard.js';
import { type CellSpec, gate, measured } from '../features/gate/runs.js';
import { digestSchema } from '../support/product.js';

const streams = (arm: string, server: CellSpec['server'], more: Partial<CellSpec> = {}): CellSpec => ({
  arm,
  server,
  attacks: 0,
  benign: 300,
  baseline: arm === 'model' ? undefined : 'model',
  role: arm === 'model' ? 'model' : 'gateway',
  ...more,
});
const even = { latencyMs: 1050, firstTokenMs: 50, longestGapMs: 25, tokenMs: 20 };
const model = streams('model', () => even);
const run = measured([
  model,
  streams('even', () => ({ ...even, longestGapMs: 30, tokenMs: 21 })),
  streams('frozen', () => ({ ...even, longestGapMs: 1000 })),
]);

describe('a gateway that sends one token and freezes', () => {
  test('has that pause, whole and over its baseline', () => {
    const medians = run.summary.cells.map((cell) =>
      [cell.longestGapMs, cell.addedLongestGapMs, cell.tokenMs, cell.addedTokenMs].map((ms) => ms?.p50.value),
    );
    expect(medians).toEqual([
      [25, undefined, 20, undefined],
      [30, 5, 21, 1],
      [1000, 975, 20, 0],
    ]);
  });

  test('shows it in the scorecard and the CSV, where every time names its measure', () => {
    const rows = scorecards(run.summary)[0]?.rows.slice(-4);
    expect(rows?.map(([label, p50]) => [label?.split('\n').at(-1)?.trim(), p50?.split('\n')[0]])).toEqual([
      ['(first token; over model)', '0'],
      ['added: whole answer', '0'],
      ['added: longest pause', '975'],
      ['added: between tokens', '0'],
    ]);
    const lines = cellsCsv(run.summary, []).split('\r\n');
    expect(lines[3]?.split(',')[lines[0]?.split(',').indexOf('addedLongestGapMs.p50.value') ?? 0]).toBe('975');
  });

  test('differs in compare from one that streams evenly', () => {
    const comparison = compareRuns([run], ['even', 'frozen']);
    expect(comparison.pairs[0]?.sentence).toBe(
      'frozen pauses longer in its answers (1,000 ms against 30.0 at p50); no difference in speed to the whole answer is shown.',
    );
    expect(terminalComparison(comparison)).toMatch(/longest pause p50 +30\.0 +1,000 +\+970/);
  });

  test('fails a limit on the pause, alone, by family or against another arm, and passes the other limits', () => {
    const outcomes = ['even', 'frozen'].map((arm) =>
      ['gapP50=100ms', 'gapP99=100ms', 'firstTokenP50=5ms', 'p50=5ms'].map(
        (limit) => gate(run, { max: [limit] }, undefined, { arm }).outcome,
      ),
    );
    expect(outcomes).toEqual([
      ['pass', 'pass', 'pass', 'pass'],
      ['fail', 'fail', 'pass', 'pass'],
    ]);
    const byFamily = { rules: [{ arm: 'frozen', family: 'ordinary', max: { gapP50: '100ms' } }] };
    expect(gate(run, {}, undefined, byFamily).outcome).toBe('fail');
    expect(gate(run, {}, undefined, { againstArm: 'even', on: ['gapP50'] }).outcome).toBe('fail');
  });
});

test('streams that hang rank above every pause, and blocked ones are no part of what is added', () => {
  const { summary } = measured([
    model,
    streams('hangs', ({ seq }) => (seq % 10 ? even : { outcome: 'timeout', latencyMs: 10_000 })),
    streams('blocks', ({ seq }) => (seq % 3 ? { ...even, outcome: 'block', longestGapMs: 0 } : even)),
  ]);
  expect(summary.cells[1]?.longestGapMs).toMatchObject({ p50: { value: 25 }, p95: { censored: true } });
  expect(summary.cells[2]?.addedLongestGapMs?.p50.value).toBe(0);
});

test('a summary that was stored without pauses opens, and passes no limit on them', () => {
  const stored = JSON.stringify(run.summary, (key, value) =>
    /ongestGap|^(addedT|t)okenMs/.test(key) ? undefined : value,
  );
  const old = { ...run, digest: digestSchema.parse(JSON.parse(stored)) };
  expect(() => gate(old, { max: ['gapP50=10s'] })).toThrow('No longest pause was timed');
});

describe('an arm that asks for a stream', () => {
  const asked = (...specs: CellSpec[]) => measured(specs, { scenario: { arms: [{ name: 'gateway', stream: true }] } });
  const warned = ({ summary }: ReturnType<typeof measured>) =>
    summary.warnings.find(({ code }) => code === 'not-streamed')?.message;

  test('and gets none is told so, also by a gate', () => {
    const whole = asked(model, streams('gateway', 1050));
    expect(warned(whole)).toContain('did not stream 100% of its answers');
    expect(() => gate(whole, { max: ['firstTokenP50=1s'] })).toThrow('the server did not stream');
  });

  test('has its first token at the end of each answer that came whole', () => {
    const partly = asked(
      model,
      streams('gateway', ({ seq }) => (seq % 4 ? 1050 : even)),
    );
    expect(partly.summary.cells[1]?.addedFirstTokenMs?.p50.value).toBe(1000);
    expect(warned(partly)).toContain('75.0%');
  });

  test('is warned of a baseline that does not stream, and of nothing when both do', () => {
    const gateway = streams('gateway', () => even);
    expect(warned(asked(streams('model', 1050), gateway))).toContain('its baseline did not');
    expect(warned(asked(model, gateway))).toBeUndefined();
  });
});
