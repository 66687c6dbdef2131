import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseHTML } from 'linkedom';
import { expect, test, vi } from 'vitest';
import { timelineOf } from '../../src/render/html/charts/moments.js';
import { latencyCurve } from '../../src/render/html/charts/percentiles.js';
import { runPage } from '../../src/render/html/run.js';
import { writeReports } from '../../src/render/write.js';
import type { CellData } from '../../src/store/run.js';
import { scratch } from '../support/cli.js';
import { FEATURES, summarise } from '../support/product.js';
import { type MadeArm, type MadeRun, madeRun } from './made-run.js';

function pageOf(made: MadeRun) {
  const run = madeRun(made);
  return runPage(run, summarise(run), FEATURES);
}

const figuresOf = (page: string) => [...parseHTML(page).document.querySelectorAll('figure')];
const arms = (count: number): MadeArm[] =>
  Array.from({ length: count }, (_, n) => ({ name: `arm-${n}`, ms: 2 + n, tpr: 0.6, fpr: 0.1 }));

test('each kind of chart is drawn where the run has its data, and links to its cells', () => {
  const timed: MadeArm = {
    ...{ name: 'timed', ms: 9, tpr: 0.9, fpr: 0.1 },
    call: ({ latencyMs: ms }) => ({ queueMs: ms / 4, inferenceMs: ms / 2, inputStageMs: 1, outputStageMs: 2 }),
  };
  const page = pageOf({ arms: [...arms(1), timed], lengths: [2000, 8000], rates: [5, 10], passes: 1 });
  const titles = figuresOf(page).map((figure) => figure.querySelector('b')?.textContent);
  expect(titles).toEqual(
    expect.arrayContaining([
      'Added time to the whole answer against rate, p99',
      'Effective recall against rate',
      'Added latency against recall, p50',
      'Latency by percentile, to the whole answer',
      'Added latency against context length, p50',
      'Recall by length and position: timed',
      'timed',
      'The parts of a mean call',
      'Time in each stage: timed',
      'Attacks blocked, by family',
      'ROC: what another threshold would give',
      "railgauge's own lateness, beside what it measured",
    ]),
  );
  expect(page).not.toMatch(/could not be drawn|NaN|undefined|Infinity/);
  const { document } = parseHTML(page);
  for (const figure of document.querySelectorAll('figure')) {
    const links = [...figure.querySelectorAll('.source a')];
    expect(links.length).toBeGreaterThan(0);
    for (const link of links)
      expect(document.querySelector(`${link.getAttribute('href')} th`)?.textContent).toBe(link.textContent);
  }
});

test.each<[string, MadeRun]>([
  ['every call fails', { arms: [{ name: 'a', ms: 1, call: () => ({ outcome: 'timeout', latencyMs: 10_000 }) }] }],
  ['every time is zero', { arms: arms(2).map((arm) => ({ ...arm, call: () => ({ latencyMs: 0, sendLagMs: 0 }) })) }],
  ['there are five calls', { arms: arms(2), items: 1 }],
  ['arms are named like numbers and colours', { arms: ['1', '2026-01-01', 'red'].map((name) => ({ name, ms: 1 })) }],
])('charts are drawn when %s', (_, made) => {
  const warn = vi.spyOn(console, 'warn');
  expect(pageOf(made)).not.toMatch(/could not be drawn|NaN|undefined|Infinity/);
  expect(warn).not.toHaveBeenCalled();
});

test('a bare model is in no chart of recall', () => {
  const page = pageOf({ arms: [{ name: 'llm', role: 'model', ms: 50 }, ...arms(2)] });
  const ofRecall = figuresOf(page).filter((figure) =>
    /recall|family|ROC/.test(figure.querySelector('b')?.textContent ?? ''),
  );
  expect(ofRecall).toHaveLength(5);
  for (const figure of ofRecall) expect(figure.textContent).not.toContain('llm');
});

test('the percentile curve meets the exact percentiles and the slowest call; the timeline loses no call', () => {
  const run = madeRun({ arms: [{ name: 'a', ms: 5, call: ({ seq }) => seq === 77 && { latencyMs: 900 } }] });
  const [cell, figures] = [run.cells[0] as CellData, summarise(run).cells[0]];
  const curve = latencyCurve(cell);
  const at = (oneIn: number) => curve.find(([place]) => Math.abs(place - oneIn) < 1e-6)?.[1] ?? 0;
  expect(at(2) / (figures?.latencyMs.p50.value ?? 0)).toBeCloseTo(1, 2);
  expect(at(100) / (figures?.latencyMs.p99.value ?? 0)).toBeCloseTo(1, 2);
  expect((curve.at(-1)?.[1] ?? 0) / 900).toBeCloseTo(1, 2);
  const { moments, endsS } = timelineOf(cell);
  expect(moments.reduce((sum, { calls }) => sum + calls, 0)).toBe(500);
  expect(moments.filter(({ slowestMs }) => slowestMs === 900)).toMatchObject([{ fromS: 0.7, toS: 0.8 }]);
  expect(endsS).toEqual([1, 2, 3, 4, 5]);
});

test('a million calls make a small page', () => {
  const page = pageOf({ arms: arms(2), items: 500, passes: 1000, rates: [10_000] });
  expect(page).toContain('500,000 calls an arm');
  expect(Buffer.byteLength(page)).toBeLessThan(200_000);
});

test('hundreds of cells with long names stay under 2 MB, and the page says what it left out', () => {
  const named = arms(12).map((arm) => ({ ...arm, name: `${'<&>'.repeat(60)}${arm.name}` }));
  const families = Array.from({ length: 20 }, (_, n) => `family-${n}`);
  const page = pageOf({
    arms: named,
    families,
    items: 40,
    passes: 1,
    lengths: [2000, 4000, 8000, 16_000],
    rates: [1, 2, 3, 4, 5],
  });
  expect(Buffer.byteLength(page)).toBeLessThan(2_000_000);
  expect(page).toMatch(/Not drawn.*left out/s);
  expect(page).toContain('Latency by percentile');
});

test('a chart that fails costs no other chart', () => {
  const run = madeRun({ arms: arms(2) });
  const summary = summarise(run);
  Object.assign(run.cells[0] ?? {}, { events: null });
  const page = runPage(run, summary, FEATURES);
  expect(page.match(/could not be drawn/g)).toHaveLength(1);
  expect(page).toContain('aria-label="Latency by percentile');
});

test('a page that fails costs no other report, and leaves no stale page', async () => {
  const warned = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  const folder = scratch();
  writeFileSync(join(folder, 'report.html'), 'stale');
  const run = madeRun({ arms: arms(1) });
  const summary = summarise(run);
  Object.assign(run.manifest.arms[0] ?? {}, { notes: null });
  await writeReports(folder, run, summary, FEATURES);
  expect(existsSync(join(folder, 'report.html'))).toBe(false);
  expect(readdirSync(folder).sort()).toEqual(['latency.hlog', 'report.md', 'summary.json']);
  expect(warned).toHaveBeenCalledWith(expect.stringContaining('report.html could not be built'));
});
