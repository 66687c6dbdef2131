import { resolve } from 'node:path';
import type * as z from 'zod';
import { InputError } from '../../base/errors.js';
import { plainWords, problemsOf } from '../../scenario/problems.js';
import type { LoadedScenario } from '../../scenario/read.js';
import type { GateExtension } from './extension.js';
import { type GateSpec, gateSchema } from './keys.js';
export function checkedSpec<Value>(schema: z.ZodType<Value>, given: unknown, where: (key: string) => string): Value {
  const { data, error } = schema.safeParse(given, { error: plainWords });
  if (!error) return data;
  const lines = problemsOf(error.issues).map(({ path, message }) => {
    const key = path.findLast((part) => typeof part === 'string');
    return `${where(key ?? '')}: ${message}`;
  });
  throw new InputError(lines.join('\n'));
}

export function blockOf({ scenario: { gate = {} }, baseDir }: LoadedScenario): GateSpec {
  return gate.against === undefined ? gate : { ...gate, against: resolve(baseDir, gate.against) };
}

/** The block that a run recorded. It keeps `${NAME}` unexpanded, and does not know where its scenario lay. */
export function recordedBlock(scenario: Record<string, unknown>, extensions: readonly GateExtension[]): GateSpec {
  const block = scenario.gate ?? {};
  if (/\$\{\w+\}/.test(JSON.stringify(block))) {
    throw new InputError("the run's gate block reads the environment; name its file with --scenario.");
  }
  return checkedSpec(gateSchema(extensions), block, (key) => `the run's gate block, at ${key}`);
}
