export interface InFlightSample {
  /** The stretch that it covers, from the start of the turn. */
  atMs: number;
  forMs: number;
  mean: number;
  max: number;
}

const SAMPLE_MS = 250;

/** Counts calls in flight, scored or not, and sums them up for each quarter second of a turn's scored part. */
export class InFlight {
  count = 0;
  #fromMs = 0;
  #summedToMs = 0;
  #callMs = 0;
  #max = 0;

  constructor(
    private spanMs: number,
    private readonly onSample: (sample: InFlightSample) => void,
  ) {}

  change(by: number, atMs: number): void {
    while (this.#fromMs < this.spanMs && atMs > this.#summedToMs) {
      const endMs = Math.min(this.#fromMs + SAMPLE_MS, this.spanMs);
      const untilMs = Math.min(atMs, endMs);
      this.#callMs += this.count * (untilMs - this.#summedToMs);
      this.#max = Math.max(this.#max, this.count);
      this.#summedToMs = untilMs;
      if (untilMs === endMs) this.flush();
    }
    this.count += by;
  }

  /** Ends the scored part at `atMs`, unless it ends sooner, and returns its end. */
  endBy(atMs: number): number {
    this.spanMs = Math.min(this.spanMs, Math.max(atMs, this.#summedToMs));
    return this.spanMs;
  }

  /** Reports the stretch that has been summed so far. */
  flush(): void {
    const forMs = this.#summedToMs - this.#fromMs;
    if (forMs > 0) this.onSample({ atMs: this.#fromMs, forMs, mean: this.#callMs / forMs, max: this.#max });
    this.#fromMs = this.#summedToMs;
    this.#callMs = this.#max = 0;
  }
}
