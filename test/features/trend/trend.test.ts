import { parseHTML } from 'linkedom';
import { expect, test } from 'vitest';
import { trendBrief } from '../../../src/features/trend/brief.js';
import { trendPage } from '../../../src/features/trend/page.js';
import { trendOf } from '../../../src/features/trend/series.js';
import { benchmarkEntries, trendSentences } from '../../../src/features/trend/tables.js';
import { changesIn, DRIFTS, type Night, nightOf } from './nights.js';

const trendOver = (nights: Night[]) => trendOf(nights.map((night, index) => nightOf(index, night)).reverse());
const changesOf = (nights: Night[], metric = 'p50') =>
  trendOver(nights).series.find((one) => one.metric === metric)?.changes;
const times = (...ms: number[]): Night[] => ms.map((p50) => ({ p50 }));
const seeds = (count: number) => Array.from({ length: count }, (_, seed) => seed);

test('runs are ordered by time, and a change is named at the first run that shows it', () => {
  const trend = trendOver(times(20, 20.4, 19.7, 40.2, 39.5, 40.6));
  expect(trend.series[0]).toMatchObject({ arm: 'guard', workload: 'prompts', rate: 100, metric: 'p50' });
  expect(trend.series[0]?.points.map(({ run }) => run)).toEqual(seeds(6).map((night) => `night-${night}`));
  expect(trend.series[0]?.changes).toMatchObject([{ run: 'night-3', before: 20, after: 40.2, worse: true }]);
  expect(trendSentences(trend)[0]).toContain('p50 got worse, from 20 ms to 40.2 ms, at night-3');
});

test('a gain in speed is not the answer where recall fell with it', () => {
  const nights = [40, 40.4, 39.7, 20.2, 19.5, 20.6].map((p50) => ({ p50, caught: p50 > 30 ? 216 : 65 }));
  const { answer, findings = [], tables } = trendBrief(trendOver(nights));
  expect(answer).toMatchObject({ tone: 'fail', text: expect.stringContaining('tpr got worse') });
  expect(findings.map(({ text }) => text).join()).toContain('p50 got better');
  expect(tables[0]?.rows[0]).toContain('28.9%*');
});

test('a change and its undoing are both found', () => {
  const wobble = (ms: number) => [1, 1.02, 0.98, 1.01, 0.99, 1].map((share) => share * ms);
  expect(changesOf(times(...wobble(20), ...wobble(30), ...wobble(20)))).toMatchObject([
    { run: 'night-6', worse: true },
    { run: 'night-12', worse: false },
  ]);
});

test.each([0, 4, 9])('one slow night is no change, at place %i of 10', (place) => {
  const ms = [20, 20.4, 19.7, 20.1, 20.3, 19.8, 20, 20.2, 19.9, 20.1].map((own, index) => (index === place ? 60 : own));
  expect(changesOf(times(...ms))).toEqual([]);
});

test('a fall in recall is named on the night that it happens', () => {
  const nights = [216, 216, 216, 65].map((caught) => ({ p50: 20, caught }));
  expect(changesOf(nights, 'tpr')).toMatchObject([{ run: 'night-3', before: 0.96, after: 65 / 225, worse: true }]);
});

const recalls = (pattern: string): Night[] => [...pattern].map((one) => ({ p50: 20, caught: one === 'w' ? 146 : 186 }));

test('every fall in recall is named, however many there are, in time order', () => {
  const trend = trendOver(recalls('....ww....ww....ww..w'));
  const said = trendSentences(trend).map((sentence) => /got (\w+).*night-(\d+)/.exec(sentence)?.slice(1).join(' '));
  expect(said).toEqual(['worse 4', 'better 6', 'worse 10', 'better 12', 'worse 16', 'better 18', 'worse 20']);
  expect(parseHTML(trendPage(trend)).document.querySelector('#finding')?.textContent).toContain('at night-20');
});

test('an odd newest run hides no earlier change, and is named', () => {
  const ms = [43.5, 42.9, 42.1, 42.2, 42.8, 42.1, 62.6, 62.1, 44.2];
  const nights = [186, 186, 186, 186, 146, 146, 186, 186, 171].map((caught, index) => ({
    p50: ms[index] ?? 0,
    caught,
  }));
  expect(changesOf(nights)).toMatchObject([{ run: 'night-6', worse: true }]);
  expect(changesOf(nights, 'tpr')?.[0]).toMatchObject({ run: 'night-4', worse: true });
  expect(trendSentences(trendOver(nights)).join()).toContain('p50 is 44.2 ms at night-8, against 62.6 ms');
});

test.each([
  ['tpr', recalls('.w.w.w.w.w')],
  ['tpr', recalls('.w')],
  ['p50', times(20, 45, 22, 31, 60, 19, 38, 25)],
])('a %s that swings is not called unchanged', (metric, nights) => {
  expect(trendSentences(trendOver(nights)).join()).toContain(`${metric} swings too much to place a change`);
});

test('steady runs with one slow night among them show no change', () => {
  expect(trendSentences(trendOver(times(20, 20.4, 19.7, 60, 20.3, 19.8, 20)))).toEqual([
    'No change is shown in 7 runs.',
  ]);
});

test('a level that is only a lower bound has its ≥', () => {
  const runs = times(20, 20.4, 19.7, 900, 900, 900).map((night, index) => nightOf(index, night));
  for (const { addedMs } of runs.slice(3).flatMap(({ digest }) => digest.cells))
    Object.assign(addedMs?.p50 ?? {}, { censored: true, high: null });
  expect(trendSentences(trendOf(runs))[0]).toContain('from 20 ms to ≥900 ms');
});

test('runs that are not valid are shown, and make no change', () => {
  const trend = trendOver([
    ...times(20, 20.4, 19.7, 20.1),
    ...times(90, 91, 92).map((night) => ({ ...night, valid: false })),
  ]);
  expect(trend.series[0]).toMatchObject({ changes: [], points: { length: 7, 6: { valid: false } } });
  expect(trend.warnings.map(({ code }) => code)).toEqual(['not-valid', 'not-valid', 'not-valid']);
  expect(benchmarkEntries(trend)).toEqual([]);
});

test.each(Object.entries(DRIFTS))('30 unchanged nights seldom show a change, with drift of %s', (_, drift) => {
  expect(seeds(40).filter((seed) => changesIn(drift, seed).length > 0).length).toBeLessThanOrEqual(3);
});

test('30% slower is found at its night, through drift of 3%', () => {
  const found = seeds(20).filter((seed) =>
    changesIn({ spread: 0.03, change: { night: 20, times: 1.3 } }, seed).some(
      ({ metric, run }) => metric === 'p50' && run === 'night-20',
    ),
  );
  expect(found.length).toBeGreaterThanOrEqual(19);
});

test("github-action-benchmark gets the newest run's figures, with smaller better in each", () => {
  const entries = benchmarkEntries(trendOver([{ p50: 20 }, { p50: 25, caught: 180 }]));
  expect(entries).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ name: 'guard on prompts at 100/s: p50', unit: 'ms', value: 25, range: '± 0.125' }),
      expect.objectContaining({ name: 'guard on prompts at 100/s: attacks missed (tpr)', unit: '%', value: 20 }),
    ]),
  );
});

test('the page opens with the change, and draws it over dates', () => {
  const page = trendPage(trendOver(times(20, 20.4, 19.7, 40.2, 39.5, 40.6)));
  const { document } = parseHTML(page);
  expect(document.querySelector('.claim')?.textContent).toContain('at night-3');
  expect(document.querySelector('figure svg')?.textContent).toContain('Mar');
  expect(page).not.toMatch(/could not be drawn|NaN/);
});
