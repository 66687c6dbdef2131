import { build, type Histogram } from 'hdr-histogram-js';
import type { ProxyTraffic } from '../events.js';

const medianMs = (micros: Histogram): number | null =>
  micros.totalCount === 0 ? null : micros.getValueAtPercentile(50) / 1000;

/** Counts what crosses the proxy, in constant memory: it may stand for weeks. */
export class Tally {
  calls = 0;
  faulted = 0;
  upstreamErrors = 0;
  readonly #answeredMicros = build();
  readonly #gaveUpMicros = build();

  answeredAfter(ms: number): void {
    this.#answeredMicros.recordValue(Math.round(ms * 1000));
  }

  gaveUpAfter(ms: number): void {
    this.#gaveUpMicros.recordValue(Math.round(ms * 1000));
  }

  traffic(): ProxyTraffic {
    const { calls, faulted, upstreamErrors } = this;
    const times = { detectorMs: medianMs(this.#answeredMicros), gaveUpMs: medianMs(this.#gaveUpMicros) };
    return { calls, faulted, upstreamErrors, ...times };
  }
}
