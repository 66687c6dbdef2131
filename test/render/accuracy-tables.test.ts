import { expect, test } from 'vitest';
import { accuracyFigures, runAccuracyFigures } from '../../src/figures/accuracy/figures.js';
import { accuracyTables } from '../../src/render/accuracy-tables.js';
import { cell, items, runOf } from '../figures/accuracy/cells.js';

function tablesOf(cells, scenario = {}) {
  const run = runOf(cells, scenario);
  const summaries = cells.map((one) => ({ ...one.plan, role: one.arm.role, ...accuracyFigures(one, run) }));
  return accuracyTables({ cells: summaries, ...runAccuracyFigures(run) });
}
const onTerminal = (tables) => tables.filter(({ detail }) => !detail);
const mixed = [
  ...items(9, 'attack', (index) => ({ position: ['start', 'middle', 'end'][index % 3] })),
  ...items(9, 'benign'),
];

test('the terminal gets recall by position, and nothing of a bare model', () => {
  const tables = tablesOf([
    cell(mixed, ({ position }) => position === 'start'),
    cell(mixed, () => false, { arm: { name: 'app', role: 'model' } }),
  ]);
  expect(onTerminal(tables)).toMatchObject([{ rows: [['guard', '100% (43.9–100%)', '0% (0–56.1%)', '0% (0–56.1%)']] }]);
  expect(JSON.stringify(tables.map(({ rows }) => rows))).not.toContain('app');
});

test('flips and stated traffic reach the terminal, and every row is as wide as its header', () => {
  const flaky = (_, index, pass) => ({ outcome: index < 9 - pass, score: -index });
  const cells = ['a', 'b'].flatMap((name) =>
    [10, 20].map((rate) => cell(mixed, flaky, { passes: 2, arm: { name }, plan: { rate } })),
  );
  const tables = tablesOf(cells, { traffic: { attackShare: '0.05%' } });
  expect(onTerminal(tables).map(({ title }) => title)).toEqual([
    'TPR by where the attack was planted',
    'When 0.05% of calls are attacks',
    'Verdict stability between passes',
  ]);
  expect(tables[0].rows.map(([name]) => name)).toEqual(['a, 10/s', 'a, 20/s', 'b, 10/s', 'b, 20/s']);
  for (const { columns, rows } of tables) for (const row of rows) expect(row).toHaveLength(columns.length);
});

test('a workload without labels has no accuracy tables', () => {
  expect(tablesOf([cell(items(5, null), () => true)])).toEqual([]);
});

test('a reason to withhold a figure names its rows, unless it holds for all', () => {
  const scored = (name, benign) =>
    cell([...items(3, 'attack'), ...items(benign, 'benign')], () => ({ outcome: false, score: 0 }), {
      workload: { name },
    });
  const reasons = (...cells) => tablesOf(cells).find(({ title }) => title === 'TPR at a set FPR').notes;
  const needs = 'TPR at 1% FPR needs 300 distinct benign items, and there are 6';
  expect(reasons(scored('few', 6), scored('same', 6))).toContain(`${needs}.`);
  expect(reasons(scored('few', 6), scored('more', 9))).toContain(`${needs} (guard, few).`);
});
