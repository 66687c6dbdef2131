import { expect, test } from 'vitest';
import { missedByLateness, unlimitedFailures } from '../../../src/features/capacity/causes.js';
import { measured, type Server } from '../gate/runs.js';

const stepOf = (server: Server) => measured(server).summary.cells[0];

test('a rate at which many calls fail is no capacity, unless the SLO allows for them', () => {
  const refusing = (every: number) =>
    stepOf(({ seq }) => (seq % every === 0 ? { outcome: 'error', cause: 'HTTP 429' } : 10));
  expect(unlimitedFailures(refusing(5), { p50: 100 })).toContain('20.0% of its calls failed (HTTP 429)');
  expect(unlimitedFailures(refusing(5), { p50: 100, errorRate: 0.3 })).toBeUndefined();
  expect(unlimitedFailures(refusing(50), { p50: 100 })).toBeUndefined();
});

test('a miss is put down to lateness only where that explains all of it', () => {
  const step = stepOf(({ seq }) => (seq % 10 === 0 ? { latencyMs: 21, sendLagMs: 9 } : 12));
  expect(missedByLateness(step, ['p95'], { p95: 20 })).toContain('its p95 was 21.0 ms, and 12.0 without');
  expect(missedByLateness(step, ['p95'], { p95: 10 })).toBeUndefined();
  expect(missedByLateness(step, ['p95', 'backlog'], { p95: 20 })).toBeUndefined();
});
