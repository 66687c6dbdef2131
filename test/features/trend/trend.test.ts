import { parseHTML } from 'linkedom';
import { expect, test } from 'vitest';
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
