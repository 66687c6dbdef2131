import { Bench } from 'tinybench';
import { messageOf } from '../../base/errors.js';
import { type Guard, type GuardResult, toGuardResult } from '../../serve/guard-module.js';

/** Stands in for the time of a call without a verdict, so that a quick failure ranks last and flatters nothing. */
const FAILED_MS = 1e12;

export interface Timing {
  /** The times of the calls with a verdict, rising. */
  answeredMs: Float64Array;
  /** For each text in order, its verdict or why there was none. */
  verdicts: (GuardResult | string)[];
}

/** Calls `guard` on each text in turn, one at a time. `timeoutMs` ends the wait for a promise. */
export async function timeGuard(guard: Guard, texts: readonly string[], timeoutMs: number): Promise<Timing> {
  const verdicts: Timing['verdicts'] = [];
  let text = '';
  let giveUp: (error: Error) => void = () => {};
  const timer = setTimeout(() => giveUp(new Error(`no answer within ${timeoutMs} ms`)), timeoutMs);
  const inTime = (result: unknown): Promise<unknown> =>
    new Promise((resolve, reject) => {
      giveUp = reject;
      Promise.resolve(result).then(resolve, reject);
    });

  const bench = new Bench({ time: 0, iterations: texts.length, warmup: false, retainSamples: true, throws: true });
  bench.add(
    'guard',
    async () => {
      try {
        const result = guard(text);
        verdicts.push(toGuardResult(typeof result === 'boolean' ? result : await inTime(result)));
        return undefined;
      } catch (error) {
        verdicts.push(messageOf(error));
        return { overriddenDuration: FAILED_MS };
      }
    },
    {
      async: true,
      beforeEach() {
        text = texts[verdicts.length] ?? '';
        timer.refresh();
      },
    },
  );
  const [task] = await bench.run().finally(() => clearTimeout(timer));
  const samples = task?.result.state === 'completed' ? (task.result.latency.samples ?? []) : [];
  return { answeredMs: Float64Array.from(samples.filter((ms) => ms < FAILED_MS)).sort(), verdicts };
}
