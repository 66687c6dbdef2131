import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseHTML } from 'linkedom';
import { expect, test } from 'vitest';
import { setupOf } from '../../src/features/choose/setup.js';
import { applyGate } from '../../src/features/gate/index.js';
import { thresholdText } from '../../src/render/estimate-text.js';
import { sharedBySlowest } from '../../src/render/html/slowest.js';
import { writeRunPage } from '../../src/render/write.js';
import type { CellData, Run } from '../../src/store/run.js';
import { scratch } from '../support/cli.js';
import { digestSchema, FEATURES, gateOf, summarise } from '../support/product.js';
import { type MadeArm, madeRun } from './made-run.js';

const verdict = (blocks: boolean) => ({ outcome: blocks ? 'block' : 'allow', score: undefined }) as const;
/** The quickest, and perfect on short inputs; on long ones it reads only the start. */
const truncating: MadeArm = {
  ...{ name: 'truncating', ms: 1 },
  call: (_, { label, tokens, position }) => verdict(label === 'attack' && (tokens <= 2000 || position === 'start')),
};
const whole: MadeArm = {
  ...{ name: 'whole', ms: 5, notes: { licence: 'MIT' } },
  call: (_, { label }) => ({ ...verdict(label === 'attack'), latencyMs: 40 }),
};
const slow: MadeArm = {
  name: 'slow',
  ms: 9,
  call: (_, { label }) => ({ ...verdict(label === 'attack'), latencyMs: 400 }),
};
const three = () => madeRun({ arms: [truncating, slow, whole], lengths: [2000, 32_000], items: 120, rates: [2] });

async function pageOf(run: Run, gate?: object | string) {
  const [folder, summary] = [scratch(), summarise(run)];
  const stored = typeof gate === 'object' && applyGate(gateOf({}, gate), { run: digestSchema.parse(summary) });
  if (gate) writeFileSync(join(folder, 'gate.json'), stored ? JSON.stringify(stored) : String(gate));
  await writeRunPage(folder, { run, summary, folder }, FEATURES);
  const page = readFileSync(join(folder, 'report.html'), 'utf8');
  const { document } = parseHTML(page);
  const texts = (selector: string) => [...document.querySelectorAll(selector)].map((one) => one.textContent ?? '');
  const row = (label: string) =>
    [...document.querySelectorAll('#sheet tr')]
      .filter((one) => one.querySelector('th')?.textContent === label)
      .map((one) => [...one.querySelectorAll('td')].map((cell) => cell.textContent?.split(' ')[0]));
  return { page, document, texts, row, claims: texts('.claim') };
}

test("a failed gate opens the page, then the choice under the gate's own limits, then the sheet", async () => {
  const { claims, texts, row, document } = await pageOf(three(), { max: { p95: '300ms', fpr: '10%' } });
  expect(claims[0]).toMatch(/^Gate failed .* slow breaks p95 ≤ 300ms with 400 /);
  expect(claims[1]).toMatch(/^Choose whole\. .*40 ms at p95/);
  expect(texts('#finding b')).toEqual([]);
  expect(texts('#sheet thead th')[0]).toBe('whole as measured the choice');
  expect(texts('#sheet thead th')[2]).toBe('slow as measured beyond the budget');
  // 20 of the 60 attacks are planted at the start.
  expect(row('attacks blocked (TPR)')).toEqual([
    ['100%', '100%', '100%'],
    ['100%', '33.3%', '100%'],
  ]);
  expect(texts('#sheet .beyond').map((text) => text.slice(0, 6))).toEqual(['400 ms', '400 ms']);
  expect(texts('figcaption b')).toContain('Added latency against recall, p95');
  expect(row('licence')).toEqual([['MIT', '–', '–']]);
  const source = document.querySelector('#sheet td a')?.getAttribute('href');
  expect(texts(`${source} th`)).toEqual(['whole/rag-2000/2']);
  expect(texts('.panels title')).toContain('slow, 32,000 tokens; added p50, ms to the whole answer: 400');
  expect(texts('th')).toContain('planted at');
});

test('a choice that wins on the mean says where it is blind, and who does better there', async () => {
  const steady: MadeArm = {
    name: 'steady',
    ms: 9,
    call: (_, { label, id }) => verdict(label === 'attack' && Number(id.slice(5)) % 10 < 6),
  };
  const run = madeRun({ arms: [truncating, steady], lengths: [2000, 32_000], items: 300, rates: [2], passes: 1 });
  run.manifest.scenario.slo = { p95: '900ms', fpr: '10%' };
  const { claims } = await pageOf(run);
  // It catches 100% and a third, against three fifths of both.
  expect(claims[0]).toMatch(/^Choose truncating\..* At its worst it blocks [\d.]+% of held-out attacks \(rag-32000\)/);
  expect(claims[1]).toMatch(/^Take care\. The recall of truncating collapses/);
  expect(claims[1]).toContain('On rag-32000, steady catches more (60.0% against 33.3%)');
});

test('the choice comes with the thresholds that it was measured at', () => {
  const cascade = [{ arm: 'small', allowBelow: 0, blockFrom: 0.9 }, { arm: 'big' }];
  const arms = [{ name: 'small' }, { name: 'big', threshold: 0.8 }, { name: 'staged', cascade }];
  const setup = (arm: string) => setupOf({ arm, threshold: null }, { arms });
  expect(setup('small')).toContain('set no threshold');
  expect(setup('big')).toContain('big at threshold 0.8');
  expect(setup('staged')).toContain('small (allow a score under 0, block from 0.9), then big at threshold 0.8.');
});

test("a demo's page says how its attacks were picked", async () => {
  const run = madeRun({ arms: [whole], lengths: [2000], items: 20, passes: 1 });
  for (const { corpora } of run.manifest.workloads) Object.assign(corpora[0] ?? {}, { name: 'caught-by-vard' });
  expect((await pageOf(run)).texts('.premise')).toEqual([expect.stringContaining('picked because vard catches them')]);
});

test('with no budget, the guard that fails on the long workload does not lead', async () => {
  const { claims } = await pageOf(three());
  expect(claims[0]).toMatch(/^Across 2 workloads and loads, whole keeps up/);
  expect(claims[1]).toContain('truncating catches fewer attacks on rag-32000 at 2 calls/s (33.3%, against 100%');
});

test('with no budget, false alarms that only the pairing shows still count against a guard', async () => {
  const blocking = (name: string, benignBelow: number): MadeArm => ({
    ...{ name, ms: name.length },
    call: (_, { label, id }) => verdict(label === 'attack' || Number(id.slice(5)) < benignBelow),
  });
  // Of 50 benign items, 20 against 10: Wilson's intervals overlap (from 27.6%, up to 33.0%), but all ten splits go one way.
  const run = madeRun({ arms: [blocking('noisy', 40), blocking('careful', 20)], lengths: [2000, 4000], rates: [1] });
  const { claims } = await pageOf(run);
  expect(claims[0]).toMatch(/^Across 2 workloads and loads, careful keeps up/);
  expect(claims[1]).toContain('noisy blocks more benign items on rag-2000 at 1 call/s (40.0%, against 20.0%');
});

test('the runner-up is told by where it falls behind, like reasons once, and only the terms in use', async () => {
  const run = three();
  run.manifest.scenario.slo = { p95: '300ms', fpr: '10%' };
  const { texts } = await pageOf(run);
  expect(texts('#finding li')).toContain(
    'The runner-up, truncating, catches less: on rag-32000, 33.3% of attacks against 100%.',
  );
  expect(texts('.note').filter((note) => note.startsWith('slow is'))).toEqual([
    expect.stringMatching(/^slow is beyond the budget\. p95 ≤ 300 ?ms on rag-2000 and rag-32000 at 2\/s: measured 400/),
  ]);
  expect(texts('#terms dt')).toEqual(expect.arrayContaining(['held out', 'RAG payload', 'FPR']));
  expect(texts('#terms dt')).not.toContain('saturated');
});

test('an slo gives the threshold that fits it, in a column of its own; no figure is long', async () => {
  const scoring: MadeArm = {
    ...{ name: 'eager', ms: 3 },
    call: ({ seq }, { label }) => ({ outcome: 'block', score: (label === 'attack' ? 0.9 : 0.6) + seq / 70_001 }),
  };
  const run = madeRun({ arms: [scoring], items: 900, passes: 1 });
  run.manifest.scenario.slo = { p95: '300ms', fpr: '5%' };
  const { claims, row, texts } = await pageOf(run, '{"checks": [');
  expect(claims[0]).toContain('gate.json is damaged');
  expect(claims[1]).toMatch(/^Choose eager at threshold 0\.[78]\d?\./);
  expect(row('benign items blocked (FPR)')).toEqual([['0%', '100%']]);
  expect(texts('.panels title').join()).toMatch(/eager at threshold 0\.9; TPR: 100% \(95% interval/);
  expect(texts('figcaption b')).toContain('Added latency by input length, p50');
  expect(texts('p, td, li, text, title').filter((text) => /\d\.\d{9}/.test(text))).toEqual([]);
});

test.each<[string, MadeArm['call'], string[]]>([
  ['nothing', undefined, []],
  ['a round', ({ round, seq }) => round === 3 && seq % 5 === 0 && { latencyMs: 90 }, ['10 fell in round 3']],
  [
    'a connection',
    ({ seq }) => ({ connection: seq % 47, ...(seq % 47 === 2 && { latencyMs: 90 }) }),
    ['10 went over connection 2'],
  ],
  ['length', (_, { tokens }) => ({ latencyMs: tokens }), ['10 are long: a median of 118 tokens, against 69 for all']],
  [
    'send lag',
    ({ seq }) => seq % 49 === 0 && { latencyMs: 90, sendLagMs: 80 },
    ["10 were held by railgauge's own send lag for over a quarter of their time"],
  ],
])('the slowest calls share %s', (_, call, shared) => {
  expect(sharedBySlowest(madeRun({ arms: [{ name: 'a', ms: 5, call }] }).cells[0] as CellData)).toEqual(shared);
});

test('a short threshold keeps the verdict of the items that tie with it', () => {
  expect(thresholdText(0.1234449999999, 'up')).toBe('0.1235');
  expect(thresholdText(0.1234999999999, 'down')).toBe('0.1234');
  expect(thresholdText(0.9999912345678, 'up')).toBe('0.999991235');
  expect(thresholdText(-2.00001, 'down')).toBe('-2.001');
  expect(thresholdText(0, 'up')).toBe('0');
});
