import { expect, test } from 'vitest';
import { conclude } from '../../../src/features/capacity/conclude.js';
import type { Limiter, Trial } from '../../../src/features/capacity/trial.js';
import { type Queue, searchOn } from './simulated.js';

/** A model that never queues, with every tenth call sent 60 ms late at the rates given. */
const modelSentLate = (isLateAt: (rate: number) => boolean): Queue => ({
  slots: 64,
  serviceMs: 80,
  alter: ({ seq, latencyMs }, { rate }) =>
    isLateAt(rate) && seq % 10 === 0 && { sendLagMs: 60, latencyMs: latencyMs + 60 },
});
const GATEWAY = { slots: 2, serviceMs: 100 };

test("late sends to the baseline do not hide a gateway's own overload", () => {
  const found = searchOn(GATEWAY, { p50: 200 }, { baseline: modelSentLate((rate) => rate > 20) });
  expect(found).toMatchObject({ outcome: 'found', rate: 20, failsAt: 20.9, confirmed: true });
});

test('late sends to the baseline, which flatter the gateway, confirm nothing', () => {
  expect(searchOn(GATEWAY, { p50: 200 }, { baseline: modelSentLate(() => true) }).confirmed).toBe(false);
});

test('a step that railgauge spoiled is not the rate at which the server fails', () => {
  const step = (rate: number, ...missed: Limiter[]): Trial => {
    const result = missed.length > 0 ? 'fail' : 'pass';
    return { rate, step: 'search', result, missed, doubtful: false, futile: false };
  };
  const trials = [step(20), step(40, 'p50'), step(28.3, 'generator')];
  expect(conclude(trials, 1000, 'max-time')).toMatchObject({ rate: 20, failsAt: 40, limitedBy: 'p50' });
});
