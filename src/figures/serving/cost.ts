import { hasVerdict } from '../../store/call-record.js';
import type { CellData } from '../../store/run.js';
import { meanOf, valuesOf } from './columns.js';

const SECONDS_PER_HOUR = 3600;

/** For 1,000 calls with a verdict, in the currency of the arm's `price`. Null when a priced part is not known. */
export function costPer1000Calls({ arm, calls, plan }: CellData, saturated: boolean): number | null {
  const { perHour, perMillionInputTokens, perMillionOutputTokens } = arm.price ?? {};
  if ((perHour ?? perMillionInputTokens ?? perMillionOutputTokens) === undefined) return null;
  let answered = 0;
  for (let row = 0; row < calls.length; row++) if (hasVerdict(calls.outcome[row])) answered++;
  // A saturated server cannot keep this rate up, so an hour of it buys fewer calls.
  if (answered === 0 || (perHour && saturated)) return null;
  let cost = (perHour ?? 0) / (SECONDS_PER_HOUR * plan.rate * (answered / calls.length));
  for (const [price, field] of [
    [perMillionInputTokens, 'promptTokens'],
    [perMillionOutputTokens, 'completionTokens'],
  ] as const) {
    if (!price) continue;
    const counts = valuesOf(calls, field);
    if (counts.length < answered) return null;
    cost += (price * (meanOf(counts) ?? 0)) / 1e6;
  }
  return cost * 1000;
}
