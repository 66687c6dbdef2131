import { plural } from '../base/format.js';
import type { Warning } from '../base/warnings.js';

export interface Frozen {
  /** When the corpus was frozen, as an ISO time. */
  at: string;
  /** Its version, from 1. */
  version: number;
}

const DAY_MS = 86_400_000;
const STALE_AFTER_DAYS = 180;

const daysOld = ({ at }: Frozen, nowMs: number): number => Math.max(0, Math.floor((nowMs - Date.parse(at)) / DAY_MS));

/** Such as `frozen on 2026-03-01 as version 2, 45 days old`. */
export function describeAge(frozen: Frozen, nowMs: number): string {
  const version = frozen.version > 1 ? ` as version ${frozen.version}` : '';
  const days = daysOld(frozen, nowMs);
  return `frozen on ${frozen.at.slice(0, 10)}${version}${Number.isNaN(days) ? '' : `, ${plural(days, 'day')} old`}`;
}

export function ageWarnings(name: string, frozen: Frozen, nowMs: number): Warning[] {
  const message = `${name} was ${describeAge(frozen, nowMs)}. Attacks and traffic change, so a guardrail that passes it may miss today's. Add recent items with \`corpus extend\`, which keeps old baselines comparable.`;
  /** @warning stale-corpus It is given past 180 days. */
  return daysOld(frozen, nowMs) > STALE_AFTER_DAYS ? [{ code: 'stale-corpus', message }] : [];
}
