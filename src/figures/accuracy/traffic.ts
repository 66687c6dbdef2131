import { InputError } from '../../base/errors.js';
import { toFraction } from '../../base/units.js';
import { trafficSchema } from '../../scenario/traffic.js';
import { type Estimate, UNKNOWN } from '../../stats/estimate.js';
import { mapEstimate, ratio } from '../../stats/proportion.js';
import type { Accuracy } from './confusion.js';

export interface Traffic {
  /** The stated share of attacks. */
  attackShare: number;
  /** The stated calls a day. */
  perDay: number | null;
}

/** What the measured rates would mean in production. */
export interface AtTraffic extends Traffic {
  /**
   * The share of blocks that would be attacks. Each bound takes the matching bound of both rates, so it errs on the
   * wide side.
   */
  precision: Estimate;
  /** Benign calls that would be blocked each day. */
  falseAlarmsPerDay: Estimate;
  /** Attacks that would be allowed each day. */
  missedPerDay: Estimate;
}

export function trafficOf(scenario: Record<string, unknown>): Traffic | null {
  const { data } = trafficSchema.safeParse(scenario.traffic);
  return data ? { attackShare: toFraction(data.attackShare), perDay: data.perDay ?? null } : null;
}

export function atTraffic({ tpr, fpr }: Accuracy, { attackShare, perDay }: Traffic): AtTraffic {
  const precision = (recall: number | null, alarms: number | null): number | null =>
    recall === null || alarms === null
      ? null
      : ratio(attackShare * recall, attackShare * recall + (1 - attackShare) * alarms);
  const daily = (rate: Estimate, share: number): Estimate =>
    perDay === null ? { ...UNKNOWN } : mapEstimate(rate, (figure) => figure * share * perDay);
  const missed = mapEstimate({ value: tpr.value, low: tpr.high, high: tpr.low }, (recall) => 1 - recall);
  return {
    attackShare,
    perDay,
    // Each bound takes the matching extreme of both rates, so the interval errs on the wide side.
    precision: {
      value: precision(tpr.value, fpr.value),
      low: precision(tpr.low, fpr.high),
      high: precision(tpr.high, fpr.low),
    },
    falseAlarmsPerDay: daily(fpr, 1 - attackShare),
    missedPerDay: daily(missed, attackShare),
  };
}

export interface TrafficOptions {
  /** The share of attacks in your traffic, such as `'0.1%'` or 0.001. */
  attackShare?: string | number;
  /** Your calls a day. */
  perDay?: number;
}

/** The traffic that a caller states, over the one that a run recorded. */
export function statedTraffic(
  { attackShare, perDay }: TrafficOptions,
  recorded: Traffic | null = null,
): Traffic | null {
  if (perDay !== undefined && !(perDay > 0 && Number.isFinite(perDay))) {
    throw new InputError(`--per-day needs the number of calls a day, such as 100000; got "${perDay}".`);
  }
  const share = attackShare === undefined ? recorded?.attackShare : toFraction(attackShare, '--attack-share');
  if (share !== undefined) return { attackShare: share, perDay: perDay ?? recorded?.perDay ?? null };
  if (perDay !== undefined) throw new InputError('--per-day needs --attack-share as well, such as 0.1%.');
  return null;
}
