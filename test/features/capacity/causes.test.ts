import { describe, expect, test } from 'vitest';
import { missedByLateness } from '../../../src/features/capacity/causes.js';
import type { Slo } from '../../../src/scenario/metrics.js';
import { measured, type Server } from '../gate/runs.js';
import { type Queue, searchOn } from './simulated.js';

const stepOf = (server: Server) => measured(server).summary.cells[0];

describe.each(['constant', 'poisson'] as const)('a server that refuses what is over 100 a second, %s', (arrivals) => {
  const alter: Queue['alter'] = ({ seq }, { rate }) =>
    (seq * 0.618) % 1 > 100 / rate && { outcome: 'error', latencyMs: 1 };
  const search = (slo: Slo) => searchOn({ slots: 64, serviceMs: 10, alter }, slo, { arrivals });

  test('gets no more than 5% of refusals past a limit on the median alone', () => {
    const { rate, limitedBy } = search({ p50: 50 });
    expect(limitedBy).toBe('errorRate');
    expect(rate).toBeGreaterThan(85);
    expect(rate).toBeLessThan(110);
  });

  test('passes steps with more where the SLO allows for them', () => {
    expect(search({ p50: 50, errorRate: 0.3 }).searchRate).toBeGreaterThan(120);
  });
});

test('a miss is put down to lateness only where that explains all of it', () => {
  const step = stepOf(({ seq }) => (seq % 10 === 0 ? { latencyMs: 21, sendLagMs: 9 } : 12));
  expect(missedByLateness(step, ['p95'], { p95: 20 })).toContain('its p95 was 21.0 ms, and 12.0 without');
  expect(missedByLateness(step, ['p95'], { p95: 10 })).toBeUndefined();
  expect(missedByLateness(step, ['p95', 'backlog'], { p95: 20 })).toBeUndefined();
});
