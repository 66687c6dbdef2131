// Servers drawn at random, with the ordinary faults of real ones.
import type { Random } from '../../src/stats/random.js';
import { normal } from '../support/coverage.js';

export const between = (random: Random, low: number, high: number): number => low + random() * (high - low);
export const oneOf = <Choice>(random: Random, choices: readonly Choice[]): Choice =>
  choices[Math.floor(random() * choices.length)] as Choice;

export interface Design {
  serviceMs: number;
  /** Of the log of a call's time. */
  sigma: number;
  /** A block's time over an allow's. */
  blockFactor: number;
  replicas: number;
  slots: number;
  balancer: 'call' | 'random' | 'connection';
  /** The first replica's time over the others'. It has slots enough to keep up. */
  slowReplica?: number;
  /** The first replica has one slot, and is offered this many times what it can serve. */
  overload?: number;
  slowMode?: { share: number; ms: number };
  failure?: { share: number; kind: 'drop' | 'empty' | 'error' | 'hang' };
  pause?: { everyMs: number; ms: number };
  /** A token bucket, as shares of the calls offered in a second. */
  limiter?: { refill: number; burst: number };
}

export interface Answer {
  endMs: number;
  kind: 'allow' | 'block' | 'limited' | NonNullable<Design['failure']>['kind'];
}

export interface Offered {
  rate: number;
  blockedShare: number;
}

const meanMs = (
  { serviceMs, blockFactor }: Pick<Design, 'serviceMs' | 'blockFactor'>,
  { blockedShare }: Offered,
): number => serviceMs * (1 + blockedShare * (blockFactor - 1));

export function drawDesign(random: Random, offered: Offered): Design {
  const sometimes = <Fault>(chance: number, draw: () => Fault): Fault | undefined =>
    random() < chance ? draw() : undefined;
  const times = { serviceMs: between(random, 5, 60), blockFactor: oneOf(random, [1, 1, 0.1, 3]) };
  const replicas = oneOf(random, [1, 1, 2, 4, 8]);
  const busy = (offered.rate * meanMs(times, offered)) / 1000 / replicas;
  return {
    ...times,
    sigma: oneOf(random, [0.05, 0.25, 0.5]),
    replicas,
    slots: Math.ceil(busy / between(random, 0.1, 0.6)),
    balancer: oneOf(random, ['call', 'random', 'connection'] as const),
    slowReplica: sometimes(0.2, () => between(random, 3, 10)),
    overload: sometimes(0.15, () => between(random, 1.25, 3)),
    slowMode: sometimes(0.25, () => ({
      share: oneOf(random, [0.001, 0.01, 0.03, 0.12]),
      ms: between(random, 200, 900),
    })),
    failure: sometimes(0.3, () => ({
      share: oneOf(random, [0.001, 0.01, 0.04, 0.3]),
      kind: oneOf(random, ['drop', 'empty', 'error', 'hang'] as const),
    })),
    pause: sometimes(0.15, () => ({ everyMs: between(random, 1500, 4000), ms: between(random, 100, 400) })),
    limiter: sometimes(0.15, () => ({ refill: oneOf(random, [0.5, 0.8, 3]), burst: between(random, 0.1, 0.3) })),
  };
}

export type Server = (atMs: number, connection: number, blocks: boolean) => Answer;

export function startServer(design: Design, offered: Offered, random: Random): Server {
  const { replicas, slots, sigma, slowReplica = 1, overload, slowMode, failure, pause, limiter } = design;
  const admitted = offered.rate * Math.min(1, limiter?.refill ?? 1);
  const firstFactor = overload ? (overload * replicas * 1000) / admitted / meanMs(design, offered) : slowReplica;
  const firstSlots = overload ? 1 : Math.ceil(slots * slowReplica);
  const freeAt = Array.from({ length: replicas }, (_, replica) => new Float64Array(replica ? slots : firstSlots));
  const phaseMs = random() * (pause?.everyMs ?? 0);
  const thawed = (ms: number): number => (pause ? ms + Math.max(0, pause.ms - ((ms + phaseMs) % pause.everyMs)) : ms);
  const replicaOf = [] as number[];
  let [calls, tokens, lastMs] = [0, Number.POSITIVE_INFINITY, 0];

  return (atMs, connection, blocks) => {
    if (limiter) {
      tokens = Math.min(
        limiter.burst * offered.rate,
        tokens + ((atMs - lastMs) * limiter.refill * offered.rate) / 1000,
      );
      lastMs = atMs;
      if (tokens < 1) return { endMs: atMs + 0.5, kind: 'limited' };
      tokens--;
    }
    const chosen = design.balancer === 'call' ? calls++ % replicas : Math.floor(random() * replicas);
    if (design.balancer === 'connection') replicaOf[connection] ??= chosen;
    const replica = replicaOf[connection] ?? chosen;
    const factor = (blocks ? design.blockFactor : 1) * (replica === 0 ? firstFactor : 1);
    const workMs = design.serviceMs * factor * Math.exp(sigma * normal(random) - sigma ** 2 / 2);
    const free = freeAt[replica] as Float64Array;
    let slot = 0;
    for (let other = 1; other < free.length; other++)
      if ((free[other] as number) < (free[slot] as number)) slot = other;
    free[slot] = Math.max(atMs, free[slot] as number) + workMs;
    // A failure is quick, which would flatter a server if it were timed.
    if (failure && random() < failure.share) return { endMs: atMs + 2 + workMs / 10, kind: failure.kind };
    const endMs = thawed((free[slot] as number) + (slowMode && random() < slowMode.share ? slowMode.ms : 0));
    return { endMs, kind: blocks ? 'block' : 'allow' };
  };
}
