import { createHash } from 'node:crypto';
import { type ReadyWorkload, strataOf } from '../workloads.js';

/**
 * `size` items at even steps through the workload in order of stratum and length, so that the part has the same
 * make-up and costs the server about as much a call. It lets a slow step be shorter than one pass.
 */
export function partOf(workload: ReadyWorkload, size: number): ReadyWorkload {
  const strata = strataOf(workload.items);
  const sorted = workload.items
    .map((item, index) => ({ item, stratum: strata[index] ?? '' }))
    .sort((a, b) => Number(a.stratum > b.stratum) - Number(a.stratum < b.stratum) || a.item.tokens - b.item.tokens);
  const items = Array.from({ length: size }, (_, at) => Math.floor(((at + 0.5) * sorted.length) / size)).flatMap(
    (place) => sorted[place]?.item ?? [],
  );
  const sampleSha256 = createHash('sha256').update(`${workload.sampleSha256} ${size}`).digest('hex');
  return { ...workload, name: `${workload.name}~${size}`, items, sampleSha256 };
}
