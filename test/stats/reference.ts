import { readFileSync } from 'node:fs';
import { expect } from 'vitest';

/** Written by record_reference.py. An estimate is recorded as [value, low, high]. */
export const reference = JSON.parse(readFileSync(new URL('reference.json', import.meta.url), 'utf8'));

export const near = (figure: number | null, digits = 10) => (figure === null ? null : expect.closeTo(figure, digits));

export const nearEstimate = ([value, low, high]: (number | null)[]) => ({
  value: near(value),
  low: near(low),
  high: near(high),
});
