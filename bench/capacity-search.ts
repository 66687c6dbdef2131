// How near `capacity` comes to the truth, on simulated one-slot queues with exponential service and Poisson arrivals.
// In such a queue the q-quantile of latency is −ln(1 − q) / (service rate − arrival rate). No clock is involved.
import { PERCENTILES } from '../src/stats/estimate.js';
import { nearestRank } from '../src/stats/percentile.js';
import { searchOn } from '../test/features/capacity/simulated.js';

const SEEDS = 100;
const CASES = [
  { serviceMs: 2, metric: 'p99', limitMs: 50 },
  { serviceMs: 10, metric: 'p95', limitMs: 100 },
  { serviceMs: 10, metric: 'p99', limitMs: 100 },
  { serviceMs: 500, metric: 'p95', limitMs: 5000 },
] as const;

console.log('| mean service | SLO | true capacity | confirmed | found ÷ true: p10, p50, p90 | confirmed too high |');
console.log('|---|---|---|---|---|---|');
for (const { serviceMs, metric, limitMs } of CASES) {
  const truth = 1000 / serviceMs + (1000 * Math.log(1 - PERCENTILES[metric])) / limitMs;
  const found = Array.from({ length: SEEDS }, (_, seed) =>
    searchOn({ slots: 1, serviceMs, varies: true }, { [metric]: limitMs }, { arrivals: 'poisson', seed }),
  );
  const shares = Float64Array.from(
    found.flatMap(({ confirmed, rate }) => (confirmed && rate ? rate / truth : [])),
  ).sort();
  const spread = [0.1, 0.5, 0.9].map((quantile) => nearestRank(shares, quantile)?.toFixed(2)).join(', ');
  const tooHigh = shares.filter((share) => share > 1).length;
  console.log(
    `| ${serviceMs} ms | ${metric} ${limitMs} ms | ${truth.toPrecision(3)}/s | ${shares.length} | ${spread} | ${tooHigh} |`,
  );
}
