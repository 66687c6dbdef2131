import { type CallRecord, isVerdict } from '../store/call-record.js';
import type { LiveStatus } from './progress.js';

/** Times are counted in steps of 1%, from a microsecond to a day. */
const STEPS_PER_E = 100;
const STEPS = 2600;

/** Running figures of one turn. */
export class Live {
  /** A general histogram takes milliseconds to walk, which on a shared core the sender would have to wait for. */
  readonly #counts = new Uint32Array(STEPS);
  #lowest = STEPS;
  #calls = 0;
  #errors = 0;
  #firstSentMs = Number.POSITIVE_INFINITY;
  #lastSentMs = 0;

  constructor(private readonly timeoutMs: number) {}

  add({ outcome, latencyMs, dueMs, sendLagMs, waitMs }: CallRecord): void {
    const sentMs = dueMs + sendLagMs + waitMs;
    this.#firstSentMs = Math.min(this.#firstSentMs, sentMs);
    this.#lastSentMs = Math.max(this.#lastSentMs, sentMs);
    const answered = isVerdict(outcome);
    if (!answered) this.#errors++;
    const micros = Math.max(1, 1000 * (answered ? latencyMs : this.timeoutMs));
    const step = Math.min(STEPS - 1, Math.ceil(STEPS_PER_E * Math.log(micros)));
    this.#counts[step] = (this.#counts[step] as number) + 1;
    this.#lowest = Math.min(this.#lowest, step);
    this.#calls++;
  }

  figures(): Pick<LiveStatus, 'calls' | 'rate' | 'p50Ms' | 'p99Ms' | 'errors'> {
    const calls = this.#calls;
    const sendingMs = this.#lastSentMs - this.#firstSentMs;
    return {
      calls,
      rate: sendingMs > 0 ? ((calls - 1) * 1000) / sendingMs : 0,
      p50Ms: this.#at(0.5),
      p99Ms: this.#at(0.99),
      errors: this.#errors,
    };
  }

  #at(quantile: number): number | null {
    if (this.#calls === 0) return null;
    let step = this.#lowest;
    for (let left = Math.ceil(quantile * this.#calls); left > 0; step++) left -= this.#counts[step] as number;
    return Math.min(this.timeoutMs, Math.exp((step - 1) / STEPS_PER_E) / 1000);
  }
}

/** How often the running figures are reported. */
export const STATUS_MS = 500;
