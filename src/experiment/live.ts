import { build } from 'hdr-histogram-js';
import type { CallRecord } from '../store/call-record.js';
import type { LiveStatus } from './progress.js';

/** Running figures of one turn. */
export class Live {
  readonly #histogram = build({ numberOfSignificantValueDigits: 2, highestTrackableValue: 1e11, bitBucketSize: 32 });
  #errors = 0;
  #before: { calls: number; at: number; rate: number };

  constructor(
    private readonly timeoutMs: number,
    private readonly startAt: number,
  ) {
    this.#before = { calls: 0, at: startAt, rate: 0 };
  }

  add({ outcome, latencyMs }: CallRecord): void {
    const answered = outcome === 'allow' || outcome === 'block';
    if (!answered) this.#errors++;
    this.#histogram.recordValue(Math.round((answered ? latencyMs : this.timeoutMs) * 1000));
  }

  figures(now: number): Pick<LiveStatus, 'warmingUp' | 'calls' | 'rate' | 'p50Ms' | 'p99Ms' | 'errors'> {
    const calls = this.#histogram.totalCount;
    const elapsedMs = now - this.#before.at;
    // Too short a stretch would show a rate that is only rounding.
    if (elapsedMs >= 1000 || (elapsedMs > 0 && this.#before.calls === 0)) {
      const rate = ((calls - this.#before.calls) * 1000) / elapsedMs;
      this.#before = elapsedMs >= 1000 ? { calls, at: now, rate } : { ...this.#before, rate };
    }
    const at = (percentile: number): number | null =>
      calls ? this.#histogram.getValueAtPercentile(percentile) / 1000 : null;
    return {
      warmingUp: now < this.startAt,
      calls,
      rate: this.#before.rate,
      p50Ms: at(50),
      p99Ms: at(99),
      errors: this.#errors,
    };
  }
}
