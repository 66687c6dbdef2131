import { expect, test } from 'vitest';
import { watchForHopeless } from '../../../src/features/capacity/hopeless.js';
import type { Slo } from '../../../src/scenario/metrics.js';
import type { CallRecord } from '../../../src/store/call-record.js';

/** After how many such calls, of 1,000 planned, the step is stopped; null if never. */
function stopsAfter(slo: Slo, call: Partial<CallRecord>, baselineMs = 0) {
  const isHopeless = watchForHopeless(slo, 1000, baselineMs);
  for (let calls = 1; calls <= 1000; calls++) {
    if (isHopeless({ outcome: 'allow', latencyMs: 10, ...call } as CallRecord)) return calls;
  }
  return null;
}

test('a step is stopped only once its limit cannot be met', () => {
  expect(stopsAfter({ p99: 50 }, { latencyMs: 50 })).toBeNull();
  expect(stopsAfter({ p99: 50 }, { latencyMs: 51 })).toBe(151);
  expect(stopsAfter({ p50: 50 }, { latencyMs: 51 })).toBe(501);
  expect(stopsAfter({ errorRate: 0.3 }, { outcome: 'error' })).toBe(301);
  expect(stopsAfter({ p99: 50 }, { outcome: 'error', latencyMs: 1 })).toBe(151);
});

test("neither the baseline's own time nor a slow block counts against a gateway", () => {
  expect(stopsAfter({ p99: 50 }, { latencyMs: 240 }, 200)).toBeNull();
  expect(stopsAfter({ p99: 50 }, { latencyMs: 900, outcome: 'block' }, 200)).toBeNull();
  expect(stopsAfter({ p99: 50 }, { latencyMs: 260 }, 200)).toBe(151);
});

test('a limit on the first token ignores a long generation', () => {
  expect(stopsAfter({ firstTokenP99: 50 }, { firstTokenMs: 40, latencyMs: 5000 })).toBeNull();
  expect(stopsAfter({ firstTokenP99: 50 }, { firstTokenMs: 60, latencyMs: 5000 })).toBe(151);
});
