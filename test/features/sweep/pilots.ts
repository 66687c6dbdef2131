// Pilots against simulated servers whose truth is known.
import { type Found, nextMove, type Trial } from '../../../src/features/sweep/pilot.js';
import { trialOf, watchForOverload } from '../../../src/features/sweep/trial.js';
import { type Random, seededRandom } from '../../../src/stats/random.js';
import { cellOf } from '../../support/cells.js';
import { normal } from '../../support/coverage.js';

export interface Queue {
  slots: number;
  meanMs: number;
  /** Of the service time, in logs. */
  scatter?: number;
  isPoisson?: boolean;
  /** It answers 429 at once when every slot is busy. */
  sheds?: boolean;
  /** As in a cascade: every call takes `ms` first, and only this share goes on to the slots. */
  first?: { ms: number; share: number };
}

function callsAt(
  { slots, meanMs, scatter = 0, isPoisson, sheds, first }: Queue,
  rate: number,
  count: number,
  random: Random,
) {
  const freeAt: number[] = Array(slots).fill(Number.NEGATIVE_INFINITY);
  const warmup = Math.ceil((Math.max(500, 5 * meanMs) * rate) / 1000);
  let atMs = 0;
  const all = Array.from({ length: warmup + count }, () => {
    atMs += (1000 / rate) * (isPoisson ? -Math.log(1 - random()) : 1);
    if (first && random() >= first.share) return { dueMs: atMs, latencyMs: first.ms };
    const slot = freeAt.indexOf(Math.min(...freeAt));
    if (sheds && freeAt[slot] > atMs) return { dueMs: atMs, latencyMs: 1, outcome: 'error' as const };
    freeAt[slot] = Math.max(atMs, freeAt[slot]) + meanMs * Math.exp(scatter * normal(random) - scatter ** 2 / 2);
    return { dueMs: atMs, latencyMs: (first?.ms ?? 0) + freeAt[slot] - atMs };
  });
  return all.slice(warmup).map((call) => ({ ...call, dueMs: call.dueMs - all[warmup].dueMs }));
}

/** The mean number in flight over a long time. */
export function heldAt(queue: Queue, rate: number): number {
  const calls = callsAt(queue, rate, 40_000, seededRandom('truth'));
  return (rate * calls.reduce((sum, { latencyMs }) => sum + latencyMs, 0)) / calls.length / 1000;
}

export function pilot(queue: Queue, targets: readonly number[], seed = 0): Found[] {
  const [trials, random] = [[] as Trial[], seededRandom('pilot', seed)];
  return targets.map((target) => {
    for (let made = 0; ; made++) {
      const move = nextMove(trials, target, queue.first?.ms ?? queue.meanMs, made);
      if ('found' in move) return move.found;
      const { rate, calls: count } = move.next;
      const [calls, isOverloaded] = [callsAt(queue, rate, count, random), watchForOverload(rate, target)];
      const stopAt = calls.findIndex(({ latencyMs }) => isOverloaded(latencyMs));
      const table = cellOf('guard', stopAt < 0 ? count : stopAt + 1, (seq) => calls[seq], {
        plan: { rounds: 1 },
      }).calls;
      const poissonRate = queue.isPoisson && stopAt < 0 ? rate : undefined;
      trials.push(trialOf(table, rate, { timeoutMs: 10_000, blocksQueue: true, poissonRate }, stopAt >= 0));
    }
  });
}
