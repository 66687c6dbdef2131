import type { Options } from 'yargs';
import { InputError } from '../base/errors.js';

export function textFlag(describe: string): { type: 'string'; requiresArg: true; describe: string } {
  return { type: 'string', requiresArg: true, describe };
}

/** A flag whose values a shell completes. They are checked later, with those of a scenario file. */
export function wordFlag(describe: string, suggest: readonly string[]): ReturnType<typeof textFlag> & Suggesting {
  return { ...textFlag(describe), suggest };
}

export interface Suggesting {
  suggest?: readonly string[];
}

/** The flags, under a heading of the help. */
export function inGroup<const Flags extends Record<string, Options>>(group: string, flags: Flags): Flags {
  return Object.fromEntries(Object.entries(flags).map(([name, flag]) => [name, { ...flag, group }])) as Flags;
}

export function numberFlag(name: string, describe: string): Options & { coerce(value: string): number } {
  return { ...textFlag(describe), coerce: (value) => toNumber(String(value), `--${name}`) };
}

export function toNumber(text: string, flag: string): number {
  const value = Number(text.trim() || Number.NaN);
  if (Number.isNaN(value)) throw new InputError(`${flag} needs a number; got "${text}".`);
  return value;
}

export const OUTPUT = 'Output:';

/** `--out` and `--json`, alike on every command that has results. */
export const resultFlags = inGroup(OUTPUT, {
  out: textFlag('The folder for the results, new or empty'),
  json: { type: 'boolean', describe: 'Print the result alone, as JSON' },
});

/** The same, on a command that prints a brief unless it is asked for more. */
export const briefFlags = inGroup(OUTPUT, {
  ...resultFlags,
  verbose: { type: 'boolean', describe: 'Print every table, interval and warning' },
});

/** The same, on a command that sends items. */
export const measuringFlags = inGroup(OUTPUT, {
  ...briefFlags,
  'include-text': { type: 'boolean', describe: 'Keep prompts and replies in the run folder' },
});

export interface PrintFlags {
  json?: boolean;
  verbose?: boolean;
}

/** Whether stderr gets every note. Beside `--json` it does, since no brief follows that they could crowd out. */
export const isVerbose = ({ json, verbose }: PrintFlags): boolean => Boolean(json || verbose);

export const trafficFlags = inGroup('Your traffic:', {
  'attack-share': textFlag('The share of your calls that are attacks, such as 0.1%'),
  'per-day': numberFlag('per-day', 'Your calls a day, to give false alarms and misses a day'),
});
