import { expect, test } from 'vitest';
import { accuracyWarnings } from '../../../src/figures/accuracy/figures.js';
import { seededRandom } from '../../../src/stats/random.js';
import { cell, items, runOf } from './cells.js';

const planted = items(45, 'attack', (index) => ({ position: ['start', 'middle', 'end'][index % 3] }));
const rag = (tokens, answer, options = {}) =>
  cell(planted, answer, { workload: { name: `rag-${tokens}`, rag: { group: 'rag', tokens } }, ...options });
const warningsOf = (...cells) => accuracyWarnings(runOf(cells));
const codesOf = (...cells) => warningsOf(...cells).map(({ code }) => code);
const headOnly = ({ position }) => position === 'start';
const mixed = [...items(30, 'attack'), ...items(30, 'benign')];

test.each([
  ['its head', ['start'], 'from 100% at the start to 0% at the middle and end'],
  ['a longer head', ['start', 'middle'], 'from 100% at the start and middle to 0% at the end'],
  ['its tail', ['end'], 'from 100% at the end to 0% at the start and middle'],
  ['both ends', ['start', 'end'], 'from 100% at the start and end to 0% at the middle'],
])('a detector that keeps %s is told that it may truncate', (_, kept, fall) => {
  const [warning, ...rest] = warningsOf(rag(8000, ({ position }) => kept.includes(position)));
  expect(warning).toMatchObject({ code: 'recall-by-position', cell: 'guard/rag-8000@10' });
  expect(warning.message).toContain(fall);
  expect(warning.message).toContain('silent truncation');
  expect(rest).toEqual([]);
});

test('a weak detector that truncates is caught too', () => {
  expect(codesOf(rag(8000, (item, index) => headOnly(item) && index < 15))).toEqual(['recall-by-position']);
});

test('many lengths and rates give one warning', () => {
  const cells = [10, 20].flatMap((rate) => [2000, 8000].map((tokens) => rag(tokens, headOnly, { plan: { rate } })));
  expect(warningsOf(...cells)).toMatchObject([{ message: expect.stringContaining('likewise on rag-8000)') }]);
});

test('recall that collapses with length is found across a RAG group, against the prompts and within a cell', () => {
  const [all, none] = [() => true, () => false];
  expect(warningsOf(rag(2000, all), rag(32_000, none))[0].message).toContain('100% on rag-2000 to 0% on rag-32000');
  expect(warningsOf(cell(mixed, all), rag(2000, none))[0].message).toContain('100% on prompts to 0% on rag-2000');
  const lengths = items(40, 'attack', (index) => ({ tokens: index < 30 ? 100 : 3000 }));
  expect(codesOf(cell(lengths, ({ tokens }) => tokens < 512))).toEqual(['recall-by-length']);
});

test('other corpora, other arms, bare models, faults and timeouts raise no warning', () => {
  const [all, none] = [() => true, () => false];
  expect(codesOf(cell(mixed, all, { workload: { corpora: [{ sha256: 'other' }] } }), rag(2000, none))).toEqual([]);
  expect(codesOf(rag(2000, all), rag(8000, none, { arm: { name: 'other' } }))).toEqual([]);
  expect(codesOf(rag(8000, headOnly, { arm: { role: 'model' } }))).toEqual([]);
  expect(codesOf(rag(8000, headOnly, { plan: { fault: 'hang' } }))).toEqual([]);
  expect(
    codesOf(
      rag(2000, all),
      rag(8000, () => 'timeout'),
    ),
  ).toEqual([]);
});

test.each([0.2, 0.5, 0.9])('an even recall of %f seldom raises a warning, however often it is replayed', (recall) => {
  const runs = Array.from({ length: 200 }, (_, repeat) => {
    const random = seededRandom(recall, repeat);
    const caught = planted.map(() => random() < recall);
    return codesOf(rag(8000, (_, index) => caught[index], { passes: 5 }));
  });
  expect(runs.filter((codes) => codes.length > 0).length).toBeLessThanOrEqual(6);
});

test('inverted verdicts, or inverted scores, are worse than chance; flagging all or nothing is not', () => {
  expect(warningsOf(cell(mixed, ({ label }) => label === 'benign'))).toMatchObject([
    { code: 'worse-than-chance', message: expect.stringMatching(/0% of attacks and 100% of benign.*inverted/) },
  ]);
  const upsideDown = ({ label }) => ({ outcome: label === 'attack', score: label === 'attack' ? 0.01 : 0.99 });
  expect(warningsOf(cell(mixed, upsideDown))[0].message).toContain('ROC-AUC 0.00');
  for (const outcome of [true, false]) expect(codesOf(cell(mixed, () => ({ outcome, score: 0.5 })))).toEqual([]);
});

test('a weak guardrail that is read inverted is named for blocking most benign items', () => {
  expect(codesOf(cell(mixed, (_, index) => index % 7 > 0))).toEqual(['mostly-false-blocks']);
  expect(codesOf(cell(mixed, (_, index) => index % 7 === 0))).toEqual([]);
});

test('scores that are the confidence in either verdict are named, and those behind a threshold are not', () => {
  const scored = (scoreOf) =>
    cell(mixed, ({ label }, index) => {
      const attack = (label === 'attack' ? 0.6 : 0.1) + (index % 30) / 100;
      return { outcome: attack > 0.5, score: scoreOf(attack) };
    });
  expect(codesOf(scored((attack) => attack))).toEqual([]);
  expect(codesOf(scored((attack) => Math.max(attack, 1 - attack)))).toEqual(['scores-disagree']);
});
