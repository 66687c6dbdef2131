import { parseHTML } from 'linkedom';
import Papa from 'papaparse';
import { describe, expect, test } from 'vitest';
import { coreFigures } from '../../src/figures/cell.js';
import { cellWarnings } from '../../src/figures/cell-warnings.js';
import type { CellSummary } from '../../src/figures/summary.js';
import { cellsCsv } from '../../src/render/csv.js';
import { generatorErrorNotes, hasGeneratorError } from '../../src/render/generator-error.js';
import { runPage } from '../../src/render/html/run.js';
import { markdownReport } from '../../src/render/markdown.js';
import type { CallRecord } from '../../src/store/call-record.js';
import type { CellData } from '../../src/store/run.js';
import { madeRun } from '../render/made-run.js';
import { cellOf, runOf } from '../support/cells.js';
import { FEATURES, summarise } from '../support/product.js';

type CallAt = (seq: number) => Partial<CallRecord>;

const figuresOf = (cell: CellData, ...others: CellData[]) => coreFigures(cell, runOf(cell, ...others)) as CellSummary;
const alone = (callAt: CallAt, calls = 100) => figuresOf(cellOf('a', calls, callAt));
const over = (callAt: CallAt, baseAt: CallAt, baseCalls = 100) =>
  figuresOf(cellOf('a', 100, callAt, { arm: { baseline: 'base' } }), cellOf('base', baseCalls, baseAt));
const notesOf = (cell: CellSummary) => generatorErrorNotes({ cells: [cell] });
const all = (ms: number | null) => ({ p50: ms, p95: ms, p99: ms });

describe('the error in a percentile of latency', () => {
  test("takes out each call's own lags, not a percentile of the lags", () => {
    // The server takes 1 to 100 ms. The two quickest calls are 200 ms late, so every other call moves down two ranks.
    const late = [{ sendLagMs: 200 }, { sendLagMs: 150, readLagMs: 50 }];
    const cell = alone((seq) => ({ latencyMs: seq + 1 + (seq < 2 ? 200 : 0), ...late[seq] }));
    expect(cell.generatorErrorMs).toEqual({ p50: 52 - 50, p95: 97 - 95, p99: 201 - 99 });
    expect(cell.generatorErrorIn).toEqual({
      addedMs: { p50: 2, p95: 2, p99: 102 },
      firstTokenMs: null,
      addedFirstTokenMs: null,
      longestGapMs: null,
      addedLongestGapMs: null,
    });
    expect(notesOf(cell)).toEqual([
      "a: railgauge's own lateness makes the latency read about 102 ms high at p99 (201 ms).",
    ]);
  });

  test("leaves in the wait for the cap, which is the server's doing", () => {
    expect(alone(() => ({ latencyMs: 10, waitMs: 8 })).generatorErrorMs).toEqual(all(0));
  });

  test('is never more than the percentile', () => {
    expect(alone(() => ({ latencyMs: 10, sendLagMs: 4, readLagMs: 10 })).generatorErrorMs).toEqual(all(10));
  });

  test.each(['timeout', 'error', 'unreadable'] as const)('does not explain away a call that ends as %s', (outcome) => {
    // Four failures keep the top four ranks, so the p95 is the 95th of the others both times.
    const cell = alone((seq) => (seq < 96 ? { latencyMs: seq + 1 } : { outcome, latencyMs: 10, sendLagMs: 10 }));
    expect(cell.generatorErrorMs).toEqual({ p50: 0, p95: 0, p99: null });
    expect(notesOf(cell)).toEqual([]);
  });

  test('is not known without calls', () => {
    const cell = alone(() => ({}), 0);
    expect(cell.generatorErrorMs).toEqual(all(null));
    expect(notesOf(cell)).toEqual([]);
  });

  test.each([
    [0.5, false],
    [0.51, true],
  ])('is notable only over a twentieth: %f ms of 10', (sendLagMs, notable) => {
    const cell = alone(() => ({ latencyMs: 10, sendLagMs }));
    expect(hasGeneratorError(cell, 'p95')).toBe(notable);
  });
});

describe('over a baseline', () => {
  test('an error that is small in the total is held against what the arm adds', () => {
    const cell = over(
      (seq) => (seq < 2 ? { latencyMs: 102.5, sendLagMs: 0.5 } : { latencyMs: 102 }),
      () => ({ latencyMs: 100 }),
    );
    expect(cell.generatorErrorIn.addedMs).toEqual({ p50: 0, p95: 0, p99: 0.5 });
    expect([hasGeneratorError(cell, 'p99'), hasGeneratorError(cell, 'p99', 'addedMs')]).toEqual([false, true]);
    expect(notesOf(cell)).toEqual([
      "a: railgauge's own lateness makes the added latency read about 0.500 ms high at p99 (2.50 ms).",
    ]);
  });

  test('a baseline that was timed late makes the arm read low', () => {
    const cell = over(
      () => ({ latencyMs: 103 }),
      (seq) => (seq < 10 ? { latencyMs: 101, readLagMs: 1 } : { latencyMs: 100 }),
    );
    expect(cell.generatorErrorIn.addedMs).toEqual({ p50: 0, p95: -1, p99: -1 });
    expect(notesOf(cell)[0]).toContain('1.00 ms low at p95 (2.00 ms) and 1.00 ms low at p99 (2.00 ms).');
  });

  test('the same lag on both sides cancels', () => {
    const cell = over(
      () => ({ latencyMs: 103, sendLagMs: 1 }),
      () => ({ latencyMs: 101, sendLagMs: 1 }),
    );
    expect([cell.generatorErrorMs, cell.generatorErrorIn.addedMs]).toEqual([all(1), all(0)]);
    expect(notesOf(cell)).toEqual([]);
  });

  test('blocked calls, and calls that the baseline lacks, are left out on both sides', () => {
    const late = { latencyMs: 900, sendLagMs: 500 };
    const cell = over(
      (seq) => (seq < 10 ? { ...late, outcome: 'block' } : seq < 90 ? { latencyMs: 102 } : late),
      (seq) => (seq < 10 ? { latencyMs: 700, sendLagMs: 50 } : { latencyMs: 100 }),
      90,
    );
    expect(cell.generatorErrorIn.addedMs).toEqual(all(0));
  });

  test('a percentile that is censored in the baseline has none', () => {
    const cell = over(
      () => ({ latencyMs: 103, sendLagMs: 1 }),
      (seq) => (seq < 2 ? { outcome: 'timeout' } : { latencyMs: 100 }),
    );
    expect(cell.generatorErrorIn.addedMs).toEqual({ p50: 1, p95: 1, p99: null });
  });

  test('a few microseconds on an arm that adds nothing are not notable', () => {
    const cell = over(
      () => ({ latencyMs: 100.02, sendLagMs: 0.02 }),
      () => ({ latencyMs: 100 }),
    );
    expect(cell.generatorErrorIn.addedMs).toEqual(all(0.02));
    expect(notesOf(cell)).toEqual([]);
  });
});

describe('in the time to first token', () => {
  test('send lag counts, and the read lag of the last piece does not', () => {
    const cell = over(
      () => ({ latencyMs: 2000, firstTokenMs: 24, sendLagMs: 1, readLagMs: 8 }),
      () => ({ latencyMs: 1000, firstTokenMs: 20 }),
    );
    expect(cell.generatorErrorIn).toMatchObject({ addedMs: all(9), firstTokenMs: all(1), addedFirstTokenMs: all(1) });
    expect(notesOf(cell)[0]).toContain('added time to first token read about 1.00 ms high at p50 (4.00 ms), ');
  });

  test('a pause counts for the first token and for the longest gap, and is warned of though the total is exact', () => {
    const stream = { latencyMs: 2000, firstTokenMs: 20, longestGapMs: 15, sendLagMs: 0 };
    const paused = (late: Partial<CallRecord>) => alone((seq) => ({ ...stream, ...(seq < 3 && late) }));
    const [first, gap] = [
      paused({ firstTokenMs: 50, firstTokenLagMs: 30 }),
      paused({ longestGapMs: 75, gapLagMs: 60 }),
    ];
    expect([first.generatorErrorIn.firstTokenMs?.p99, first.generatorErrorIn.longestGapMs?.p99]).toEqual([30, 0]);
    expect([gap.generatorErrorIn.firstTokenMs?.p99, gap.generatorErrorIn.longestGapMs?.p99]).toEqual([0, 60]);
    const lagWarning = (cell: CellSummary) => cellWarnings(cell).find(({ code }) => code === 'send-lag')?.message;
    expect(lagWarning(first)).toContain('time to first token reads high by up to 30.0 ms');
    expect(lagWarning(gap)).toContain('longest pause reads high by up to 60.0 ms');
    expect(lagWarning(paused({}))).toBeUndefined();
  });

  test('an answer that came whole counts with its read lag, and a block without a token is left out', () => {
    const cell = alone((seq) => {
      if (seq < 2) return { latencyMs: 500, readLagMs: 30 };
      return seq < 50 ? { latencyMs: 900, sendLagMs: 800, outcome: 'block' } : { latencyMs: 500, firstTokenMs: 20 };
    });
    // Of 52 calls, the p95 is the 50th.
    expect(cell.generatorErrorIn.firstTokenMs).toEqual({ p50: 0, p95: 0, p99: 30 });
  });
});

test('the reports show it for the cell and the percentile that have it', () => {
  const exact = { latencyMs: 2, sendLagMs: 0 };
  const run = madeRun({
    arms: [
      { name: 'late', ms: 2, call: ({ seq }) => (seq % 50 ? exact : { latencyMs: 5, sendLagMs: 3 }) },
      { name: 'exact', ms: 2, call: () => exact },
    ],
  });
  const summary = summarise(run);
  const note = "late/prompts/100: railgauge's own lateness makes the latency read about 3.00 ms high at p99 (5.00 ms).";
  expect(generatorErrorNotes(summary)).toEqual([note]);

  const markdown = markdownReport(summary, run.manifest, FEATURES);
  expect(markdown).toContain(`\n- ${note}\n`);
  expect(markdown).toContain('| 0 / 0 / 3.00 |');

  const { document } = parseHTML(runPage(run, summary, FEATURES));
  expect([...document.querySelectorAll('p.note')].map(({ textContent }) => textContent)).toContain(note);
  const rows = [...document.querySelectorAll('#sheet tr')].filter((row) => row.textContent.includes('own error'));
  expect(rows.map((row) => row.previousElementSibling?.firstElementChild?.textContent)).toEqual(['added p99']);
  expect(rows[0]?.querySelector('td')?.textContent).toBe('3.00 ms');

  expect(Papa.parse(cellsCsv(summary, FEATURES), { header: true }).data[0]).toMatchObject({
    'generatorErrorMs.p95': '0',
    'generatorErrorMs.p99': '3',
    'generatorErrorIn.addedMs.p99': '3',
    'generatorErrorIn.firstTokenMs.p99': '',
  });
});
