import { gradeSendLag } from '../../load/send-lag.js';
import { nextRate } from '../../stats/rate-search.js';
import type { Calibration } from './tables.js';

/** A server that answers at once is falling behind when a call in a hundred takes this long. */
const BEHIND_MS = 25;
const SERVER_FULL = 0.8;
const FIRST_RATE = 4000;
const LOWEST_RATE = 250;
/** The search ends when the rate that failed is within this factor of the one that held. */
const CLOSE_ENOUGH = 1.2;

export type RateFigures = Omit<Calibration['steps'][number], 'limitedBy'>;
type HighestRate = Calibration['highestRate'];

/** Whose fault it is that a step did not hold; null when it held. */
export function limitOf(step: RateFigures): 'generator' | 'server' | null {
  if (gradeSendLag(step.sendLagP99Ms, step.latencyP99Ms) === 'spoiled') return 'generator';
  if (step.failures === 0 && step.latencyP99Ms < BEHIND_MS) return null;
  // Slow replies from a server with time to spare were read late.
  return step.serverBusy >= SERVER_FULL ? 'server' : 'generator';
}

export async function highestRate(step: (rate: number) => Promise<RateFigures>, maxRate: number): Promise<HighestRate> {
  const bounds = { startRate: Math.min(FIRST_RATE, maxRate), minRate: LOWEST_RATE, maxRate };
  const found: HighestRate = { rate: null, failsAt: null, limitedBy: 'max-rate' };
  const next = (): number | null =>
    nextRate({ passing: found.rate ?? undefined, failing: found.failsAt ?? undefined }, bounds, CLOSE_ENOUGH);
  for (let rate = next(); rate !== null; rate = next()) {
    // One stall of the machine can spoil a step this short, so a rate fails only if it does twice.
    const limit = limitOf(await step(rate)) && limitOf(await step(rate));
    Object.assign(found, limit ? { failsAt: rate, limitedBy: limit } : { rate });
  }
  return found;
}
