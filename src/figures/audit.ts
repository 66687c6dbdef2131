import { CLIENT_CAUSES } from '../load/failure.js';
import { gradeSendLag } from '../load/send-lag.js';
import type { CellPlan } from '../store/manifest.js';
import { rulesOf } from '../store/purpose.js';
import type { DeliveryFigures } from './delivery.js';

/** Why a cell's figures cannot be used. Each is also the code of a warning. */
export type Flaw = 'generator-overloaded' | 'client-exhausted' | 'no-verdicts' | 'no-calls' | 'baseline-not-valid';

/** With no verdict to compare with, the lag is held against how long the failures took. */
export function sendLagOf({ sendLagMs, answeredP99Ms, outcomeMs }: DeliveryFigures): ReturnType<typeof gradeSendLag> {
  const failedMs = Math.max(0, ...Object.values(outcomeMs).map(({ p99 }) => p99 ?? 0));
  return gradeSendLag(sendLagMs.p99 ?? 0, answeredP99Ms ?? failedMs);
}

export function flawsOf(plan: CellPlan, delivery: DeliveryFigures): Flaw[] {
  const { outcomes, causes, errorRate } = delivery;
  if (errorRate.value === null) return ['no-calls'];
  const flaws: Flaw[] = [];
  if (sendLagOf(delivery) === 'spoiled') flaws.push('generator-overloaded');
  if (causes.some(({ cause }) => CLIENT_CAUSES.includes(cause))) flaws.push('client-exhausted');
  if (outcomes.allow + outcomes.block === 0 && !rulesOf(plan).mayFail) flaws.push('no-verdicts');
  return flaws;
}
