import { type Queue, searchOn } from './simulated.js';

/** A queue whose capacity under Poisson arrivals is known, and the time that a search of it gets. */
export interface KnownServer {
  name: string;
  queue: Queue;
  metric: 'p95' | 'p99';
  limitMs: number;
  seconds: number;
  truth: number;
}

/** One exponential slot has the q-quantile −ln(1 − q) / (service rate − arrival rate). */
const exponential = (serviceMs: number, metric: 'p95' | 'p99', limitMs: number, seconds: number): KnownServer => ({
  name: `1 slot, exponential ${serviceMs} ms`,
  queue: { slots: 1, serviceMs, varies: true },
  ...{ metric, limitMs, seconds },
  truth: 1000 / serviceMs + (1000 * Math.log(metric === 'p99' ? 0.01 : 0.05)) / limitMs,
});

/** The two truths without a formula come from runs of a million calls, which the benchmark repeats. */
export const SERVERS: KnownServer[] = [
  { name: '1 slot, 4 ms', queue: { slots: 1, serviceMs: 4 }, metric: 'p99', limitMs: 24, seconds: 120, truth: 157 },
  exponential(2, 'p99', 50, 120),
  exponential(10, 'p99', 100, 300),
  {
    name: '8 slots, log-normal 40 ms',
    queue: { slots: 8, serviceMs: 40, sigma: 0.4 },
    ...{ metric: 'p99', limitMs: 150, seconds: 120, truth: 160 },
  },
  exponential(500, 'p95', 5000, 1800),
];

export const searchWithin = ({ queue, metric, limitMs, seconds }: KnownServer, seed: number) =>
  searchOn(queue, { [metric]: limitMs }, { arrivals: 'poisson', stopsEarly: true, maxTimeMs: seconds * 1000, seed });
