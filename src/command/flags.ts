import type { Options } from 'yargs';
import { InputError } from '../base/errors.js';

export function textFlag(describe: string): { type: 'string'; requiresArg: true; describe: string } {
  return { type: 'string', requiresArg: true, describe };
}

export function numberFlag(name: string, describe: string): Options & { coerce(value: string): number } {
  return { ...textFlag(describe), coerce: (value) => toNumber(String(value), `--${name}`) };
}

export function toNumber(text: string, flag: string): number {
  const value = Number(text.trim() || Number.NaN);
  if (Number.isNaN(value)) throw new InputError(`${flag} needs a number; got "${text}".`);
  return value;
}

/** `--out` and `--json`, alike on every command that has results. */
export const resultFlags = {
  out: textFlag('The folder for the results, new or empty'),
  json: { type: 'boolean', describe: 'Print the result alone, as JSON' },
} as const;

/** The same, on a command that prints a brief unless it is asked for more. */
export const briefFlags = {
  ...resultFlags,
  verbose: { type: 'boolean', describe: 'Print every table, interval and warning' },
} as const;

export interface PrintFlags {
  json?: boolean;
  verbose?: boolean;
}

/** Whether stderr gets every note. Beside `--json` it does, since no brief follows that they could crowd out. */
export const isVerbose = ({ json, verbose }: PrintFlags): boolean => Boolean(json || verbose);

export const trafficFlags = {
  'attack-share': textFlag('The share of attacks in your traffic, to project precision to'),
  'per-day': numberFlag('per-day', 'Your calls a day, to project false alarms to'),
} as const;
