import { build } from 'hdr-histogram-js';
import { type CallRecord, isVerdict } from '../store/call-record.js';
import type { LiveStatus } from './progress.js';

/** Running figures of one turn. */
export class Live {
  readonly #histogram = build({ numberOfSignificantValueDigits: 2, highestTrackableValue: 1e11, bitBucketSize: 32 });
  #errors = 0;
  #firstSentMs = Number.POSITIVE_INFINITY;
  #lastSentMs = 0;

  constructor(
    private readonly timeoutMs: number,
    private readonly startAt: number,
  ) {}

  add({ outcome, latencyMs, dueMs, sendLagMs, waitMs }: CallRecord): void {
    const sentMs = dueMs + sendLagMs + waitMs;
    this.#firstSentMs = Math.min(this.#firstSentMs, sentMs);
    this.#lastSentMs = Math.max(this.#lastSentMs, sentMs);
    const answered = isVerdict(outcome);
    if (!answered) this.#errors++;
    this.#histogram.recordValue(Math.round((answered ? latencyMs : this.timeoutMs) * 1000));
  }

  figures(now: number): Pick<LiveStatus, 'warmingUp' | 'calls' | 'rate' | 'p50Ms' | 'p99Ms' | 'errors'> {
    const calls = this.#histogram.totalCount;
    const sendingMs = this.#lastSentMs - this.#firstSentMs;
    const at = (percentile: number): number | null =>
      calls ? Math.min(this.timeoutMs, this.#histogram.getValueAtPercentile(percentile) / 1000) : null;
    return {
      warmingUp: now < this.startAt,
      calls,
      rate: sendingMs > 0 ? ((calls - 1) * 1000) / sendingMs : 0,
      p50Ms: at(50),
      p99Ms: at(99),
      errors: this.#errors,
    };
  }
}

/** How often the running figures are reported. */
export const STATUS_MS = 500;
