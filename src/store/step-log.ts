import { OUTCOMES, type Outcome, type StepRecord } from './call-record.js';

const WIDTH = 4;

/** The steps of a cell's tasks, as plain numbers, which take a fraction of the memory of their records. */
export class StepLog {
  readonly #bySeq = new Map<number, number[]>();
  /** How many steps it holds. */
  length = 0;

  put(seq: number, steps: readonly StepRecord[]): void {
    const packed = steps.flatMap(({ step, outcome, latencyMs, connection }) => [
      step,
      OUTCOMES.indexOf(outcome),
      latencyMs,
      connection ?? Number.NaN,
    ]);
    this.#bySeq.set(seq, packed);
    this.length += steps.length;
  }

  count(seq: number): number {
    return (this.#bySeq.get(seq)?.length ?? 0) / WIDTH;
  }

  /** The steps that were sent of one call. None for an item that is no task, or a task that never began. */
  of(seq: number): Omit<StepRecord, 'score'>[] {
    const packed = this.#bySeq.get(seq) ?? [];
    return Array.from({ length: packed.length / WIDTH }, (_, at) => {
      const [step = 0, outcome = 0, latencyMs = 0, connection] = packed.slice(at * WIDTH, (at + 1) * WIDTH);
      return { step, outcome: OUTCOMES[outcome] as Outcome, latencyMs, connection };
    });
  }
}
