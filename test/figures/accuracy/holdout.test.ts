import { expect, test } from 'vitest';
import { accuracyFigures } from '../../../src/figures/accuracy/figures.js';
import { UNKNOWN } from '../../../src/stats/estimate.js';
import { proportion } from '../../../src/stats/proportion.js';
import { seededRandom } from '../../../src/stats/random.js';
import { cell, items, runOf } from './cells.js';

const scored = (item) => ({
  outcome: 'allow',
  score: item.score === undefined ? seededRandom(item.id)() + (item.label === 'attack' ? 0.5 : 0) : item.score,
});
const rankingOf = (members, seed = 1) => {
  const one = cell(members, scored);
  return accuracyFigures(one, runOf([one], {}, seed)).ranking;
};
const side = (split, benign, attacks) =>
  [
    ...benign.map((score, index) => ({ id: `b${index}`, label: 'benign', family: 'plain', score })),
    ...attacks.map((score, index) => ({ id: `a${index}`, label: 'attack', family: `kind-${index % 2}`, score })),
  ].map((item) => ({ ...item, id: `${split}-${item.id}`, split }));
const hundredFrom = (first) => Array.from({ length: 100 }, (_, index) => first + index);
const tuning = side('tuning', hundredFrom(0), [500]);
const holdout = side('holdout', hundredFrom(10), [98, 99, 50, 200]);
const expected = { targetFpr: 0.01, threshold: 98, tpr: proportion(2, 4), fpr: proportion(11, 100), withheld: null };

test('the threshold comes from the tuning set alone, and the rates from the holdout alone', () => {
  const { split, atFpr } = rankingOf([...tuning, ...holdout]);
  expect(split).toBe('corpus');
  expect(atFpr[0]).toMatchObject(expected);
  expect(atFpr[0].families).toMatchObject([
    { family: 'kind-0', tpr: { value: 0 } },
    { family: 'kind-1', tpr: { value: 1 } },
    { family: 'plain', tpr: UNKNOWN, fpr: { value: 0.11 } },
  ]);
});

test("a holdout workload takes its threshold from the same arm's tuning workload", () => {
  const held = cell(holdout, scored, { workload: { name: 'holdout' } });
  const otherArm = cell(tuning, () => ({ outcome: 'allow', score: 0 }), { arm: { name: 'other' } });
  expect(accuracyFigures(held, runOf([cell(tuning, scored), otherArm, held])).ranking.atFpr[0]).toMatchObject(expected);
});

test('a holdout is never tuned on, nor are variants of its items', () => {
  const leaked = tuning.map((item) => ({ ...item, parent: item.id.replace('tuning', 'holdout') }));
  for (const members of [holdout, [...holdout, ...leaked]]) {
    expect(rankingOf(members).atFpr[0]).toMatchObject({ tpr: UNKNOWN, withheld: expect.stringContaining('0 and 100') });
  }
});

test('too few benign items withhold the figure, and the number named is just enough', () => {
  const withBenign = (count) =>
    rankingOf([...items(30, 'attack'), ...items(count, 'benign', (n) => ({ family: `f${n % 7}` }))]);
  expect(withBenign(299).atFpr).toMatchObject([
    { tpr: UNKNOWN, benignNeeded: 300, withheld: 'needs 300 distinct benign items, and there are 299' },
    { tpr: UNKNOWN, benignNeeded: 3000 },
  ]);
  expect(withBenign(300).atFpr.map(({ withheld }) => withheld === null)).toEqual([true, false]);
  expect(withBenign(3000).atFpr.map(({ withheld }) => withheld === null)).toEqual([true, true]);
});

test('variants do not make up for missing benign items', () => {
  const variants = items(600, 'benign', (index) => ({ parent: `root-${index % 60}` }));
  expect(rankingOf([...items(30, 'attack'), ...variants]).atFpr[0].withheld).toContain('there are 60');
});

test('a seeded split depends on the seed, not on the order of the items, and holds out a third of each family', () => {
  const members = [
    ...items(90, 'attack', (index) => ({ family: `kind-${index % 3}`, score: 2 })),
    ...items(600, 'benign'),
  ];
  const ranking = rankingOf(members);
  expect(ranking.split).toBe('seeded');
  expect(rankingOf(members.toReversed())).toEqual(ranking);
  expect(rankingOf(members, 2).atFpr[0]).not.toEqual(ranking.atFpr[0]);
  expect(ranking.atFpr[0].families.slice(1).map(({ tpr }) => tpr)).toEqual(Array(3).fill(proportion(10, 10)));
});

test('scores on only some verdicts give no ROC figures, and none at all give no ranking', () => {
  const partly = rankingOf([...tuning, ...holdout, { ...holdout[0], id: 'silent', score: null }]);
  expect(partly).toMatchObject({ rocAuc: null, roc: [] });
  expect(partly.atFpr[0].withheld).toContain('1 had none');
  expect(rankingOf(holdout.map((item) => ({ ...item, score: null })))).toBeNull();
});
