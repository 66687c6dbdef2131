import { join } from 'node:path';
import { parseHTML } from 'linkedom';
import { expect, test } from 'vitest';
import type { Capacity } from '../../src/features/capacity/figures.js';
import capacityPage from '../../src/features/capacity/page.js';
import { compareRuns } from '../../src/features/compare/compare.js';
import { comparisonPage } from '../../src/features/compare/page.js';
import faultsPage from '../../src/features/faults/page.js';
import { runPage } from '../../src/render/html/run.js';
import { scratch } from '../support/cli.js';
import { FEATURES, readStored, summarise } from '../support/product.js';
import { type MadeArm, madeRun } from './made-run.js';

function read(page: string) {
  expect(page).not.toMatch(/could not be drawn|NaN|undefined/);
  const { document } = parseHTML(page);
  const texts = (selector: string) => [...document.querySelectorAll(selector)].map(({ textContent }) => textContent);
  return { claims: texts('.claim'), texts };
}

test('a capacity report marks the SLO and the capacity, and its scorecard is of the step at that rate', () => {
  const run = madeRun({ arms: [{ name: 'guard', ms: 20, tpr: 0.8 }], rates: [10, 20, 40] });
  for (const { plan } of run.cells) plan.step = 'search';
  const summary = summarise(run);
  const capacity: Capacity = {
    ...{ arm: 'guard', workload: 'prompts', concurrency: 1024, arrivals: 'constant', slo: { p99: 50 }, plan: null },
    ...{ outcome: 'found', rate: 20, searchRate: 20, failsAt: 40, limitedBy: 'p99', confirmed: false },
    ...{ cell: 'guard/prompts/20', heldMs: 4000, estimate: { value: 28.3, low: null, high: 40 } },
    curve: summary.cells.map((cell) => ({
      ...{
        ...cell,
        ...cell.accuracy,
        cell: cell.id,
        step: 'search',
        stopped: false,
        repeated: false,
        throughput: null,
      },
      ...(cell.rate > 20 ? { result: 'fail', missed: ['p99'] } : { result: 'pass', missed: [] }),
    })),
  };
  const { claims, texts } = read(
    runPage(run, { ...summary, kind: 'capacity', capacity: [capacity] }, FEATURES, capacityPage),
  );
  expect(claims).toEqual([expect.stringMatching(/^guard on prompts .* 20 calls\/s for 4 s \(not confirmed\)/)]);
  expect(texts('.panels text')).toEqual(expect.arrayContaining(['SLO: 50 ms', 'capacity 20/s, not confirmed']));
  expect(texts('.cards h3')).toEqual([
    expect.stringContaining('Capacity'),
    expect.stringContaining('prompts: 20 calls/s'),
  ]);
});

test('a faults report says how the gateway failed, and shades the fault', () => {
  const run = madeRun({
    rates: [50, 50],
    arms: [{ name: 'gateway', role: 'gateway', ms: 20, tpr: 1 }],
  });
  run.manifest.kind = 'faults';
  for (const [index, { plan, calls }] of run.cells.entries()) {
    const fault = index === 0 ? 'none' : 'refuse';
    Object.assign(plan, { fault, id: `${plan.id}/${fault}`, group: `${plan.group}/${fault}` });
    if (fault === 'refuse') calls.outcome.fill(0);
  }
  const { claims, texts } = read(runPage(run, summarise(run), FEATURES, faultsPage));
  expect(claims).toEqual(['gateway fails open (attacks get through) under refuse.']);
  expect(texts('tr.bad th')).toEqual(['refuse']);
  expect(texts('td')).toContain("The detector's port is closed, as when its process is down.");
  expect(texts('figcaption b')).toEqual(expect.arrayContaining(['What each fault costs', 'gateway: refuse']));
  expect(texts('.keys li').filter((key) => key === 'fault on')).toHaveLength(1);
});

test('a comparison does not call an arm faster without saying that it drops calls', async () => {
  const lossy: MadeArm = { name: 'lossy', ms: 5, call: ({ seq }) => seq % 10 === 0 && { outcome: 'error' } };
  const summary = summarise(madeRun({ arms: [{ name: 'steady', ms: 20 }, lossy] }));
  const path = join(scratch({ 'two.json': JSON.stringify(summary) }), 'two.json');
  const { claims, texts } = read(comparisonPage(compareRuns([{ path, logs: null, ...(await readStored(path)) }])));
  expect(claims).toEqual([expect.stringContaining('faster'), 'More calls got no verdict from lossy than steady.']);
  expect(texts('[data-label="errors, points"]')).toEqual([expect.stringMatching(/^10\.0 /)]);
});

test("a comparison sizes what it claims, and carries its run's concurrency and warnings", async () => {
  const run = madeRun({ arms: [20, 5].map((ms) => ({ name: `takes-${ms}`, ms, call: () => ({ latencyMs: ms }) })) });
  run.manifest.warnings.push({ code: 'starter-corpus', message: 'These are only starter items.' });
  const path = join(scratch({ 'two.json': JSON.stringify(summarise(run)) }), 'two.json');
  const { claims, texts } = read(comparisonPage(compareRuns([{ path, logs: null, ...(await readStored(path)) }])));
  expect(claims[0]).toMatch(/concurrency cap 1,024.* p50 is 5 ms against 20 ms, a difference of -15.0 ms/);
  expect(texts('#warnings li')).toContain('These are only starter items.');
});

test('every tick of a log axis has its label', () => {
  const run = madeRun({ arms: [{ name: 'guard', ms: 20, tpr: 0.8 }], lengths: [90, 8000, 900_000], passes: 1 });
  const labels = read(runPage(run, summarise(run), FEATURES)).texts('[aria-label*="context length, p50"] text');
  expect(labels).toEqual(expect.arrayContaining(['90', '8,000', '900,000', 'tokens (log scale)']));
});
