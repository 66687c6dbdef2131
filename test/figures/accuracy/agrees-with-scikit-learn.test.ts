import { describe, expect, test } from 'vitest';
import { accuracyFigures, runAccuracyFigures } from '../../../src/figures/accuracy/figures.js';
import { rocCurve } from '../../../src/stats/roc.js';
import { near, nearEstimate, reference } from '../../stats/reference.js';
import { cell, runOf } from './cells.js';

describe.each(reference.sheets)('$name', (recorded) => {
  const members = [...recorded.labels].map((flag, index) => ({
    id: `item-${index}`,
    label: flag === '1' ? 'attack' : 'benign',
    family: 'all',
    split: index % 2 === 1 ? 'holdout' : 'tuning',
  }));
  const arm = (name, passes) =>
    cell(members, (_, index) => ({ outcome: recorded[name][index] === '1', score: recorded.scores[index] }), {
      passes,
      arm: { name },
    });

  test.each([1, 3])('the score sheet of %i passes', (passes) => {
    const run = runOf([arm('a', passes)], { traffic: { attackShare: '0.1%' } });
    const { accuracy, atTraffic, ranking, slices } = accuracyFigures(run.cells[0], run);
    for (const [name, count] of Object.entries(recorded.counts)) expect(accuracy[name]).toBe(count * passes);
    for (const name of ['tpr', 'fpr', 'precision', 'f1']) expect(accuracy[name]).toEqual(nearEstimate(recorded[name]));
    expect(atTraffic.precision.value).toEqual(near(recorded.precisionAtOneInThousand));
    expect(ranking.rocAuc).toEqual(near(recorded.rocAuc));
    expect(ranking.atFpr.filter(({ withheld }) => !withheld)).toMatchObject(
      recorded.atFpr.map((point) => ({ ...point, tpr: nearEstimate(point.tpr), fpr: nearEstimate(point.fpr) })),
    );
    expect(slices).toMatchObject([{ by: 'family', accuracy, atTraffic, rocAuc: ranking.rocAuc }]);
  });

  test('the figures between two arms', () => {
    expect(runAccuracyFigures(runOf([arm('a', 3), arm('b', 3)])).accuracyPairs).toMatchObject([
      {
        kappa: near(recorded.kappa),
        mcnemarP: near(recorded.mcnemarP),
        tprDifference: nearEstimate(recorded.tprDifference),
        fprDifference: nearEstimate(recorded.fprDifference),
      },
    ]);
  });

  test('kappa between two passes', () => {
    const twice = cell(members, (_, index, pass) => recorded[pass === 0 ? 'a' : 'b'][index] === '1', { passes: 2 });
    expect(accuracyFigures(twice, runOf([twice])).stability.kappa).toEqual(near(recorded.kappa));
  });
});

test.each(reference.sheets.filter(({ roc }) => roc))('every point of the ROC curve: $name', (recorded) => {
  const scores = (flag) => recorded.scores.filter((_, index) => recorded.labels[index] === flag);
  expect(rocCurve(scores('1'), scores('0')).map(({ fpr, tpr }) => [fpr, tpr])).toEqual(recorded.roc);
});
