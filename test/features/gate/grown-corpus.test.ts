import { expect, it } from 'vitest';
import { type CellSpec, gate, measured, type Server } from './runs.js';

/** A workload at a version of its corpus, each of which adds ten attacks. */
const at = (workload: string, version: number, server: Server = 20): CellSpec => ({
  server,
  attacks: 100 + 10 * version,
  benign: 20,
  plan: { workload },
});
const first = measured([at('w', 1)]);

it('holds the slice against an old baseline, and says that the new items are not compared', () => {
  const { outcome, checks, skipped, warnings } = gate(measured([at('w', 2, 90), at('w~v1', 1)]), {}, first);
  expect([outcome, checks.map(({ cell }) => cell)]).toEqual(['pass', ['guard/w~v1/100']]);
  expect(skipped).toMatchObject([{ cell: 'guard/w/100', reason: expect.stringContaining('compared as w~v1') }]);
  expect(warnings.map(({ code }) => code)).toContain('regression-slice');
});

it.each<[string, Server]>([
  ['slower', 40],
  ['blind', () => ({ latencyMs: 20, outcome: 'allow' })],
])('fails a guardrail that is now %s on the old items, also when narrowed to the workload', (_, server) => {
  const run = measured([at('w', 2), at('w~v1', 1, server)]);
  for (const block of [{}, { workload: 'w' }]) expect(gate(run, {}, first, block).outcome).toBe('fail');
});

it('holds the new items to the limits', () => {
  expect(gate(measured([at('w', 2, 90), at('w~v1', 1)]), { max: ['p50=50ms'] }, first).outcome).toBe('fail');
});

it('needs the whole of the stored workload, but not its slices', () => {
  const second = measured([at('w', 2), at('w~v1', 1)]);
  expect(gate(measured([at('w', 3), at('w~v2', 2)]), {}, second).outcome).toBe('pass');
  expect(gate(measured([at('w', 3), at('w~v1', 1)]), {}, second).outcome).toBe('inconclusive');
  expect(() => gate(measured([at('w', 3), at('w~v2', 2)]), {}, first)).toThrow('samples differ');
});
