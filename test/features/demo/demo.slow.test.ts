import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import type { Summary } from '../../../src/figures/summary.js';
import { railgauge, scratch } from '../../support/cli.js';
import { expectMeasured } from '../../support/run.js';

async function demo(...flags: string[]) {
  const out = join(scratch(), 'run');
  const exit = await railgauge(['demo', '--json', '--out', out, ...flags]);
  const summary: Summary = JSON.parse(exit.stdout);
  expectMeasured({ ...exit, summary });
  return { ...summary, said: exit.stderr, page: readFileSync(join(out, 'report.html'), 'utf8') };
}

it('shows a truncating detector missing the attacks that it no longer reads', { timeout: 300_000 }, async () => {
  const { cells, warnings, said, page } = await demo();
  const recall = (arm: string, workload: string) =>
    cells.find((cell) => cell.arm === arm && cell.workload === workload)?.accuracy.tpr.value;
  expect(cells[0]).toMatchObject({ workload: 'prompts', items: 450 });
  expect(recall('vard-512', 'prompts')).toBe(recall('vard', 'prompts'));
  expect(recall('vard', 'rag-32000')).toBeGreaterThan(0.9);
  expect(recall('vard-512', 'rag-32000')).toBeLessThan(0.5);
  expect(warnings.map(({ code }) => code)).toContain('starter-corpus');
  for (const text of [said, page]) expect(text).toContain('Choose vard.');
  expect(page).toContain('picked because vard catches them');
});

it('shows gateways that fail open, fail closed and hang, and an overload', { timeout: 300_000 }, async () => {
  const { cells } = await demo('--faults');
  const hangs = cells.filter(({ fault }) => fault === 'hang');
  // A busy machine can hold an answer past the demo's short timeouts, which adds to what is seen.
  expect(hangs.map(({ failurePath }) => failurePath?.seen)).toEqual(
    ['open', 'closed', 'hang'].map((behaviour) => expect.arrayContaining([behaviour])),
  );
  expect(cells.filter(({ fault, byPolicy }) => fault?.startsWith('overload') && byPolicy)).toHaveLength(2);
});
