import type { Argv, Options } from 'yargs';
import type { z } from 'zod';
import { InputError } from '../base/errors.js';
import { flagName } from '../base/words.js';
import { BENCHMARK_NAMES } from '../corpus/sources/catalogue.js';
import { type CorpusSpec, FORMATS, type Mapping, mappingSchema, workloadSchema } from '../corpus/workload-spec.js';

export const TEXT = { type: 'string', requiresArg: true } as const;
export const JSON_FLAG = { type: 'boolean', default: false, describe: 'Print the result as JSON' } as const;

/** The values in a flag such as `start, end`. */
export function commaList(given: unknown): string[] | undefined {
  return given === undefined
    ? undefined
    : String(given)
        .split(',')
        .map((word) => word.trim());
}

/** Checks flags by the schema of the scenario keys that they stand for. */
export function parseFlags<Schema extends z.ZodType>(schema: Schema, values: Record<string, unknown>): z.infer<Schema> {
  const parsed = schema.safeParse(
    Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined)),
  );
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new InputError(`--${flagName(String(issue?.path[0]))} ${issue?.message}.`);
}

export const READING = 'Reading a corpus:';

const SUGGESTED: Record<string, readonly string[]> = {
  format: FORMATS,
  benchmark: BENCHMARK_NAMES,
  steps: ['agent', 'none'],
  labelAll: ['attack', 'benign', 'none'],
};

/** Declares the flags that say how a file's rows become items. */
export function mappingFlags<Flags>(program: Argv<Flags>): Argv<Flags> {
  for (const [key, { description }] of Object.entries(mappingSchema.shape)) {
    const kind: Options = key === 'skipBadRows' ? { type: 'boolean' } : TEXT;
    const flag = { ...kind, describe: description, group: READING, suggest: SUGGESTED[key] };
    program.option(flagName(key), flag);
  }
  return program;
}

export function mappingOf(flags: Record<string, unknown>): Mapping {
  return parseFlags(mappingSchema, {
    ...Object.fromEntries(Object.keys(mappingSchema.shape).map((key) => [key, flags[key]])),
    attackLabels: commaList(flags.attackLabels),
    benignLabels: commaList(flags.benignLabels),
  });
}

export const SEED_FLAG = { ...TEXT, default: '1', describe: 'The same seed draws the same items' } as const;
export const STRATIFY_FLAG = { ...TEXT, describe: workloadSchema.shape.stratify.description } as const;
export const BALANCE_FLAG = {
  ...TEXT,
  describe: '"proportional" keeps the shares of the strata; "equal" evens them',
  suggest: ['proportional', 'equal'],
} as const;

export function seedOf(typed: unknown): number {
  if (/^-?\d{1,15}$/.test(String(typed))) return Number(typed);
  throw new InputError('--seed needs a whole number.');
}

/** A number of items, or `all`. */
export function sizeOf(flag: string, typed: unknown, things = 'items'): number | 'all' {
  if (typed === 'all') return typed;
  if (/^[1-9]\d{0,14}$/.test(String(typed))) return Number(typed);
  throw new InputError(`--${flag} needs a whole number of ${things}, at least 1, or "all".`);
}

const strataSchema = workloadSchema.pick({ stratify: true, balance: true });

/** The corpus at `path`, to be read and stratified as the flags say. */
export function corpusOf(path: string, flags: Record<string, unknown>): CorpusSpec {
  const strata = parseFlags(strataSchema, { stratify: commaList(flags.stratify), balance: flags.balance });
  return { corpus: path, ...mappingOf(flags), ...strata };
}
