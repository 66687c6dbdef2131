// Tells when the host spoiled a comparison. It never looks at a sender's result, so it cannot pick a flattering one.
import { readFileSync } from 'node:fs';
import type { Polling } from './true-server.js';

/** A host that takes a hundredth of the time can set a p99 by itself. */
export const SPOILED_SHARE = 0.01;
const TICK_MS = 10;

export interface HostReading extends Polling {
  at: number;
  stolenMs: number[];
}

/** How long the hypervisor has kept each of the two cores waiting. */
export function stolenMs(): number[] {
  const lines = readFileSync('/proc/stat', 'utf8').match(/^cpu[01] .*/gm) ?? [];
  return lines.map((line) => Number(line.split(' ')[8]) * TICK_MS);
}

/** The larger of a core's stolen time and the pauses in the server's polling, as a share of a run. */
export function lostShare(before: HostReading, after: HostReading): number {
  // The count moves in whole ticks, so one tick may stand for almost nothing.
  const stolen = after.stolenMs.map((ms, core) => ms - (before.stolenMs[core] ?? 0) - TICK_MS);
  return Math.max(after.lostMs - before.lostMs, ...stolen) / Math.max(1000, after.at - before.at);
}

export interface Attempt<Result> {
  result: Result;
  noise: number;
}

/** Tries until `wanted` attempts are calm or the `spare` ones are used up, and keeps the calmest `wanted`. */
export async function calmest<Result>(
  attempt: () => Promise<Attempt<Result>>,
  wanted: number,
  spare: number,
): Promise<{ kept: Result[]; repeated: number; spoiled: number }> {
  const attempts: Attempt<Result>[] = [];
  const calm = (): number => attempts.filter(({ noise }) => noise < SPOILED_SHARE).length;
  while (calm() < wanted && attempts.length < wanted + spare) attempts.push(await attempt());
  const kept = attempts.toSorted((one, other) => one.noise - other.noise).slice(0, wanted);
  return { kept: kept.map(({ result }) => result), repeated: attempts.length - wanted, spoiled: wanted - calm() };
}
