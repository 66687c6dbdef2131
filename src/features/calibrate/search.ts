import { significant } from '../../base/format.js';
import { gradeSendLag } from '../../load/send-lag.js';
import type { Calibration } from './tables.js';

/** A server that answers at once is falling behind when a call in a hundred takes this long. */
const BEHIND_MS = 25;
const SERVER_FULL = 0.8;
const FIRST_RATE = 4000;
const LOWEST_RATE = 250;
/** The search ends when the rate that failed is within this factor of the one that held. */
const CLOSE_ENOUGH = 1.2;

export type StepFigures = Omit<Calibration['steps'][number], 'limitedBy'>;
type HighestRate = Calibration['highestRate'];

/** Whose fault it is that a step did not hold; null when it held. */
export function limitOf(step: StepFigures): 'generator' | 'server' | null {
  if (gradeSendLag(step.sendLagP99Ms, step.latencyP99Ms) === 'spoiled') return 'generator';
  if (step.failures === 0 && step.latencyP99Ms < BEHIND_MS) return null;
  // Slow replies from a server with time to spare were read late.
  return step.serverBusy >= SERVER_FULL ? 'server' : 'generator';
}

/** Doubles or halves the rate until one holds and one fails, then closes in. */
export async function highestRate(step: (rate: number) => Promise<StepFigures>, maxRate: number): Promise<HighestRate> {
  const found: HighestRate = { rate: null, failsAt: null, limitedBy: 'max-rate' };
  for (let rate = Math.min(FIRST_RATE, maxRate); ; ) {
    // One stall of the machine can spoil a step this short, so a rate fails only if it does twice.
    const limit = limitOf(await step(rate)) && limitOf(await step(rate));
    Object.assign(found, limit ? { failsAt: rate, limitedBy: limit } : { rate });
    if (found.failsAt === null) {
      if (rate >= maxRate) return found;
      rate = Math.min(2 * rate, maxRate);
    } else if (found.rate === null) {
      if (rate <= LOWEST_RATE) return found;
      rate = Math.round(rate / 2);
    } else {
      if (found.failsAt <= CLOSE_ENOUGH * found.rate) return found;
      rate = significant(Math.sqrt(found.rate * found.failsAt), 2);
    }
  }
}
