import { expect, test } from 'vitest';
import report from '../../src/features/report/index.js';
import { withThresholds } from '../../src/figures/what-if.js';
import { measured } from '../features/gate/runs.js';
import { summarise } from '../support/product.js';

const SCORES = [0.95, 0.7, 0.6, 0.1];
const server = ({ item }) => ({ score: SCORES[Number(item.id.slice(1))], outcome: 'block' });
const { logs } = measured([{ server, attacks: 2, benign: 2, plan: { rounds: 1 } }]);

async function openingAt(threshold: number, stored = logs): Promise<string[] | undefined> {
  const run = withThresholds(stored, { guard: threshold });
  return (await report.opening({ run, summary: summarise(run) }))?.claims;
}

test('the page of a what-if opens with its threshold, and that of a measured run does not', async () => {
  expect(await openingAt(0.7)).toEqual([expect.stringContaining('as if it blocked from 0.7')]);
  expect(await report.opening({ run: logs, summary: summarise(logs) })).toBeUndefined();
});

test.each([
  [85, 'nothing'],
  [-1, 'everything'],
])('a threshold of %d, beyond every score, is warned of', async (threshold, blocked) => {
  expect((await openingAt(threshold))?.[1]).toContain(`blocks ${blocked}: its scores run from 0.1 to 0.95`);
});

test('combined arms that keep their measured verdicts are named', async () => {
  const combined = [
    { name: 'both', all: ['other', 'guard'] },
    { name: 'apart', all: ['other', 'third'] },
    { name: 'staged', cascade: [{ arm: 'third' }, { arm: 'both' }] },
  ];
  const arms = logs.manifest.arms.flatMap((arm) => [arm, ...combined.map(({ name }) => ({ ...arm, name }))]);
  const manifest = { ...logs.manifest, arms, scenario: { arms: combined } };
  expect((await openingAt(0.7, { ...logs, manifest }))?.[1]).toContain('of both and staged are still as measured');
});
