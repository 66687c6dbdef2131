import { count, figure, percent } from '../../base/format.js';
import type { Warning } from '../../base/warnings.js';
import type { Accuracy } from '../../figures/accuracy/confusion.js';
import type { DeliveryFigures } from '../../figures/delivery.js';
import { estimate } from '../../render/estimate-text.js';
import type { Table } from '../../render/table.js';
import type { Percentiles } from '../../stats/estimate.js';
import type { Manifest } from '../../store/manifest.js';

export interface SizeProfile extends Pick<DeliveryFigures, 'payloadTokens'> {
  workload: string;
  sampleSha256: string;
  /** The calls that were timed: one for each item. */
  calls: number;
  /** Calls that threw, timed out or returned no verdict. */
  errors: number;
  /** Service times, without intervals. An error ranks as the slowest, and a percentile that lands on one is null. */
  latencyMs: Percentiles<number | null> & { max: number | null };
  accuracy: Accuracy;
}

/** What `profile --json` prints, and profile.json holds. */
export interface Profile extends Pick<Manifest, 'formatVersion' | 'seed' | 'versions' | 'machine'> {
  /** The module that was timed. */
  module: string;
  /** An entry for the prompts, and one for each RAG length. */
  sizes: SizeProfile[];
  warnings: Warning[];
}

/** A quick guardrail takes less than `figure` can show. */
const fine = (ms: number | null): string => (ms !== null && ms < 0.01 ? ms.toFixed(4) : figure(ms));

export function profileTables({ module, sizes }: Profile): Table[] {
  return [
    {
      title: `Time in ms for a call of ${module}, in process`,
      columns: ['workload', 'p50 tokens', 'calls', 'errors', 'p50', 'p95', 'p99', 'max'],
      rows: sizes.map(({ workload, payloadTokens, calls, errors, latencyMs: { p50, p95, p99, max } }) => [
        workload,
        ...[payloadTokens.p50, calls, errors].map(count),
        ...[p50, p95, p99, max].map(fine),
      ]),
      notes: [
        'One call at a time, with no network and no queue; the p99 of under 100 calls is the slowest one. For ' +
          'latency under load, with intervals, use serve and run.',
      ],
    },
    {
      title: 'Accuracy on the same calls (95% intervals)',
      columns: ['workload', 'TPR', 'FPR', 'precision', 'at attack share'],
      rows: sizes.map(({ workload, accuracy: { tpr, fpr, precision, attackShare } }) => [
        workload,
        ...[tpr, fpr, precision].map((rate) => estimate(rate, percent)),
        percent(attackShare),
      ]),
    },
  ];
}
