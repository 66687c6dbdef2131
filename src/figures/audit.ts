import { CLIENT_CAUSES } from '../load/failure.js';
import { gradeReadLag, gradeSendLag, type LagGrade } from '../load/send-lag.js';
import type { CellPlan } from '../store/manifest.js';
import { rulesOf } from '../store/purpose.js';
import type { DeliveryFigures } from './delivery.js';

/** Why a cell's figures cannot be used. Each is also the code of a warning. */
export type Flaw =
  | 'generator-overloaded'
  | 'client-exhausted'
  | 'no-verdicts'
  | 'no-calls'
  | 'baseline-not-valid'
  | 'load-not-delivered';

/** With no verdict to compare with, a lag is held against how long the failures took. */
const yardstickMs = ({ answeredP99Ms, outcomeMs }: DeliveryFigures): number =>
  answeredP99Ms ?? Math.max(0, ...Object.values(outcomeMs).map(({ p99 }) => p99 ?? 0));

/** Too few calls to move a p99 can still be all of a cell's errors, and under `onFailure: closed` its false blocks. */
export const causedTimeouts = ({ timeoutsSentLate = 0 }: DeliveryFigures): boolean => timeoutsSentLate > 0.1;

export const sendLagOf = (delivery: DeliveryFigures): LagGrade =>
  causedTimeouts(delivery) ? 'spoiled' : gradeSendLag(delivery.sendLagMs.p99 ?? 0, yardstickMs(delivery));

export const pausesOf = (delivery: DeliveryFigures): LagGrade =>
  delivery.readLag ? gradeReadLag(delivery.readLag, yardstickMs(delivery)) : 'fine';

export function flawsOf(plan: CellPlan, delivery: DeliveryFigures): Flaw[] {
  const { outcomes, causes, errorRate } = delivery;
  if (errorRate.value === null) return ['no-calls'];
  const flaws: Flaw[] = [];
  if (sendLagOf(delivery) === 'spoiled' || pausesOf(delivery) === 'spoiled') flaws.push('generator-overloaded');
  if (causes.some(({ cause }) => CLIENT_CAUSES.includes(cause))) flaws.push('client-exhausted');
  if (outcomes.allow + outcomes.block === 0 && !rulesOf(plan).mayFail) flaws.push('no-verdicts');
  return flaws;
}
