// How near `capacity` comes to the truth, on simulated queues with Poisson arrivals. No clock is involved.
// Usage: capacity-search.ts [searches a row] [first seed] [row, from 1].
import { PERCENTILES } from '../src/stats/estimate.js';
import { nearestRank } from '../src/stats/percentile.js';
import { seededRandom } from '../src/stats/random.js';
import { type KnownServer, SERVERS, searchWithin } from '../test/features/capacity/known-servers.js';
import { serverOf } from '../test/features/capacity/simulated.js';

const [searches = 200, firstSeed = 5000, only] = process.argv.slice(2).map(Number);

const TRUTH = { calls: 1_000_000, halvings: 9 };

/** Bisects on long runs, with none of the search's code. */
function longRunTruth({ queue, metric, limitMs }: KnownServer): number {
  const most = (1000 * queue.slots) / queue.serviceMs;
  let [low, high] = [most / 2, most];
  for (let halving = 0; halving < TRUTH.halvings; halving++) {
    const rate = (low + high) / 2;
    const random = seededRandom('truth');
    const latencyAt = serverOf(queue, random);
    let [atMs, late] = [0, 0];
    for (let call = 0; call < TRUTH.calls; call++) {
      atMs -= (1000 * Math.log(1 - random())) / rate;
      late += Number(latencyAt(atMs) > limitMs);
    }
    if (late > (1 - PERCENTILES[metric]) * TRUTH.calls) high = rate;
    else low = rate;
  }
  return (low + high) / 2;
}

const ranks = (values: number[], quantiles: number[], digits: number): string =>
  quantiles.map((quantile) => nearestRank(Float64Array.from(values).sort(), quantile)?.toFixed(digits)).join(', ');

const share = (some: readonly unknown[]): string => `${((100 * some.length) / searches).toFixed(1)}%`;

console.log(
  '| server | SLO | truth | seconds: p50, most | estimate ÷ truth: p10, p50, p90 | interval holds it | `rate` ÷ truth: p50 | `rate` too high | confirmed |',
);
console.log('|---|---|---|---|---|---|---|---|---|');
for (const row of only ? SERVERS.slice(only - 1, only) : SERVERS) {
  const { name, metric, limitMs, truth } = row;
  // The exponential servers have a formula.
  if (!row.queue.varies && Math.abs(longRunTruth(row) / truth - 1) > 0.01) throw new Error(`${name} has another truth`);
  const found = Array.from({ length: searches }, (_, at) => searchWithin(row, firstSeed + at));
  // A search without a figure counts as 0, and an interval with an open end as a miss.
  const cells = [
    name,
    `${metric} ${limitMs} ms`,
    `${truth.toPrecision(3)}/s`,
    ranks(
      found.map(({ tookMs }) => tookMs / 1000),
      [0.5, 1],
      0,
    ),
    ranks(
      found.map(({ estimate }) => (estimate.value ?? 0) / truth),
      [0.1, 0.5, 0.9],
      3,
    ),
    share(
      found.filter(({ estimate: { low, high } }) => low !== null && high !== null && low <= truth && truth <= high),
    ),
    ranks(
      found.map(({ rate }) => (rate ?? 0) / truth),
      [0.5],
      2,
    ),
    share(found.filter(({ rate }) => (rate ?? 0) > truth)),
    share(found.filter(({ confirmed }) => confirmed)),
  ];
  console.log(`| ${cells.join(' | ')} |`);
}
