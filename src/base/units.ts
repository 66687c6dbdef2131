import * as z from 'zod';
import { InputError } from './errors.js';

const MS_PER_UNIT: Record<string, number> = { us: 0.001, ms: 1, s: 1000, m: 60_000, min: 60_000, h: 3_600_000 };
const DURATION = /^\s*(\d+(?:\.\d*)?|\.\d+)\s*(us|ms|s|min|m|h)\s*$/;
const PERCENT = /^\s*(\d+(?:\.\d*)?|\.\d+)\s*%\s*$/;
const DURATION_HINT = 'needs a duration with its unit, such as 250ms, 10s or 2m';
const SHARE_HINT = 'needs a share such as 0.1% or 90%, or a fraction from 0 to 1';

/** Milliseconds in a duration such as `1.5s`. `what` names the flag or key for the error. */
export function toMs(duration: string, what = 'this setting'): number {
  const [, amount, unit = ''] = DURATION.exec(duration) ?? [];
  const scale = MS_PER_UNIT[unit];
  if (scale === undefined) throw new InputError(`${what} ${DURATION_HINT}; got "${duration}".`);
  return Number(amount) * scale;
}

function fractionOf(share: string | number): number {
  if (typeof share === 'number') return share;
  const percent = PERCENT.exec(share)?.[1];
  // Shifting the exponent is exact where dividing by 100 is not.
  return percent === undefined ? Number(share.trim() || Number.NaN) : Number(`${percent}e-2`);
}

const isFraction = (value: number): boolean => value >= 0 && value <= 1;

/** The fraction in `90%` or `0.9`. */
export function toFraction(share: string | number, what = 'this setting'): number {
  const fraction = fractionOf(share);
  if (!isFraction(fraction)) throw new InputError(`${what} ${SHARE_HINT}; got "${share}".`);
  return fraction;
}

// Scenarios keep durations and shares as they were typed, so that run.json shows them the same way.
export const durationSchema = z.string({ error: DURATION_HINT }).regex(DURATION, { error: DURATION_HINT });
export const shareSchema = z
  .union([z.string(), z.number()], { error: SHARE_HINT })
  .refine((share) => isFraction(fractionOf(share)), { error: SHARE_HINT });

/** Times are kept to the microsecond. */
export const roundMs = (ms: number): number => Math.round(ms * 1000) / 1000;
