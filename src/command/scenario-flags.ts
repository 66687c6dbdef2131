import { existsSync } from 'node:fs';
import type { Argv, InferredOptionTypes } from 'yargs';
import { InputError } from '../base/errors.js';
import { flagName } from '../base/words.js';
import { DEFAULT_SAMPLE } from '../corpus/workload-spec.js';
import { ADAPTERS } from '../guardrails/create.js';
import { GUARD_NAMES } from '../guardrails/guards/presets.js';
import type { Sees } from '../guardrails/sees.js';
import { type Features, loadKeysOf } from '../product/feature.js';
import { loadScenario } from '../product/measuring.js';
import {
  cacheSchema,
  DEFAULT_CONNECTIONS,
  LOAD_DEFAULTS,
  type LoadSpec,
  loadSchemaWith,
  overrideLoad,
} from '../scenario/load.js';
import { type Path, plainWords, problemsOf } from '../scenario/problems.js';
import { type LoadedScenario, parseScenario } from '../scenario/read.js';
import { mappingOf } from './corpus-flags.js';
import { numberFlag, textFlag, toNumber, wordFlag } from './flags.js';

export const listFlag = (
  name: string,
  describe: string,
): { describe: string; type: 'string'; requiresArg: true; coerce(value: string | string[]): number | number[] } => ({
  describe,
  type: 'string',
  requiresArg: true,
  coerce(value) {
    const texts = [value].flat();
    const grouped = texts.find((text) => /,0\d/.test(text));
    if (grouped)
      throw new InputError(`--${name} takes no thousands separator, since a comma makes a list; got "${grouped}".`);
    const numbers = texts.flatMap((text) => text.split(',')).map((text) => toNumber(text, `--${name}`));
    return numbers.length === 1 ? (numbers[0] ?? 0) : numbers;
  },
});

export const ARRIVALS = ['constant', 'poisson'];

/** These override a scenario file too. */
export const loadFlags = {
  rate: listFlag('rate', 'Calls a second, or a list such as 50,100'),
  arrivals: wordFlag('How calls are spaced: constant (the default) or poisson', ARRIVALS),
  passes: numberFlag('passes', 'How many times each item is sent'),
  duration: textFlag('Instead of --passes: about how long a cell lasts, such as 30s'),
  rounds: numberFlag('rounds', `How many turns each arm takes; ${LOAD_DEFAULTS.rounds} by default`),
  think: textFlag("The pause between a task's steps, such as 500ms"),
  warmup: textFlag('Unscored load before each turn, such as 2s; 0s for none'),
  timeout: textFlag('How long a call may take from when it is due, such as 10s'),
  concurrency: listFlag(
    'concurrency',
    `The cap on calls in flight, or a list; ${LOAD_DEFAULTS.concurrency} by default`,
  ),
  connections: numberFlag('connections', `The fewest sockets to spread calls over; ${DEFAULT_CONNECTIONS} by default`),
  cache: wordFlag('A cache salt for each pass (template), each call (cold) or none (replay)', cacheSchema.options),
  pacing: wordFlag('How to wait between sends: spin (the default), or nap to spare the CPU', ['spin', 'nap']),
  seed: numberFlag('seed', 'The number that decides the sample, the order and the arrivals'),
} as const;

/** The others need keys that only a scenario file can give. */
const FLAG_APIS = ADAPTERS.map(({ api }) => api).filter((api) => api !== 'http' && api !== 'module');

/** These stand in for a scenario file. */
export const armFlags = {
  url: textFlag('The guardrail: a base URL, or its full route'),
  api: wordFlag('The API that it speaks, such as moderations or chat', FLAG_APIS),
  guard: wordFlag('With --api chat: the guard model, such as llama-guard', GUARD_NAMES),
  model: textFlag('The model name to send'),
  sees: wordFlag('What it is shown of an item: context (all), request, user or response', [
    'context',
    'request',
    'user',
    'response',
  ] satisfies Sees[]),
  header: {
    type: 'string',
    array: true,
    alias: 'H',
    requiresArg: true,
    describe: 'A header, as "name: value"; repeatable',
  },
  ca: textFlag('A PEM file of authorities to trust'),
  cert: textFlag('A PEM client certificate'),
  key: textFlag("The certificate's PEM key"),
  insecure: { type: 'boolean', describe: "Do not verify the server's certificate" },
  corpus: textFlag('A file of labelled items; the starter corpus by default'),
  sample: textFlag(`How many items to replay, or all; ${DEFAULT_SAMPLE} by default`),
  rag: textFlag('Also plant the items in RAG payloads of these lengths, such as 2k,8k'),
} as const;

export type ScenarioFlags = Partial<InferredOptionTypes<typeof loadFlags & typeof armFlags>> & { scenario?: string };

export const LOAD_GROUP = 'Load, with or without a scenario file:';
export const ARM_GROUP = 'Instead of a scenario file:';

export function groupFlags<Flags>(program: Argv<Flags>): Argv<Flags> {
  return program.group(Object.keys(loadFlags), LOAD_GROUP).group(Object.keys(armFlags), ARM_GROUP);
}

const defined = <Value extends object>(value: Value): Partial<Value> =>
  Object.fromEntries(Object.entries(value).filter(([, entry]) => entry !== undefined)) as Partial<Value>;

function flagOf(path: Path): string {
  const [key = 'url'] = path.filter((part) => typeof part === 'string').slice(-1);
  if (path.includes('headers')) return '--header';
  if (path.includes('rag')) return '--rag';
  return key === 'arms' ? 'the arm' : `--${flagName(key)}`;
}

function loadOf(flags: ScenarioFlags, features: Features): LoadSpec {
  const loadSchema = loadSchemaWith(loadKeysOf(features));
  const given = Object.keys(loadSchema.shape).map((key) => [key, flags[key as keyof ScenarioFlags]]);
  const parsed = loadSchema.safeParse(defined(Object.fromEntries(given)), { error: plainWords });
  if (parsed.success) return parsed.data;
  throw new InputError(
    problemsOf(parsed.error.issues)
      .map(({ path, message }) => `${flagOf(path)}: ${message}`)
      .join('\n'),
  );
}

function headerOf(text: string): [string, string] {
  const colon = text.indexOf(':');
  if (colon < 1) throw new InputError('--header needs a name, a colon and a value, as in "authorization: Bearer KEY".');
  return [text.slice(0, colon).trim(), text.slice(colon + 1).trim()];
}

function fromFlagsAlone(flags: ScenarioFlags): LoadedScenario {
  const { url, api, guard, model, sees, header, ca, cert, key, insecure, corpus, sample, rag } = flags;
  if (url === undefined) {
    throw new InputError('name a scenario file, or give --url, --api and --rate. `railgauge init` writes a scenario.');
  }
  if (api === 'http')
    throw new InputError(
      '--api http needs rules for its verdict, so it needs a scenario file; see docs/reference/adapters.md.',
    );
  const tls = defined({ ca, cert, key, insecure });
  const headers = header && Object.fromEntries(header.map(headerOf));
  if (header && new Set(header.map((text) => headerOf(text)[0].toLowerCase())).size < header.length) {
    throw new InputError('--header names one header twice; join its values into one.');
  }
  const arm = defined({
    name: guard ?? api ?? 'guardrail',
    api,
    url,
    guard,
    model,
    sees,
    headers,
    tls: Object.keys(tls).length > 0 ? tls : undefined,
  });
  const size = sample === undefined || sample === 'all' ? sample : toNumber(sample, '--sample');
  const items = defined({ corpus, sample: size, ...mappingOf(flags as never) });
  const workloads = [
    { name: 'prompts', ...items },
    ...(rag ? [{ name: 'rag', ...items, rag: { tokens: rag.split(',') } }] : []),
  ];
  return parseScenario({ arms: [arm], workloads }, { locate: flagOf });
}

/** The scenario that a command was given: a file or flags, with the load flags over every workload's own. */
export async function scenarioOf(flags: ScenarioFlags, features: Features): Promise<LoadedScenario> {
  const load = loadOf(flags, features);
  if (flags.seed !== undefined && !Number.isSafeInteger(flags.seed))
    throw new InputError('--seed needs a whole number.');
  const stray = [
    ...Object.keys(armFlags).filter((flag) => flags[flag as keyof ScenarioFlags] !== undefined),
    ...Object.keys(defined(mappingOf(flags as never))),
  ];
  if (flags.scenario !== undefined && stray[0]) {
    // A word that names no file may be the end of an unquoted header, and so a key.
    const advice = existsSync(flags.scenario)
      ? `set it in ${flags.scenario} instead`
      : 'a word was taken for one, but no such file exists. Quote a value that has spaces';
    throw new InputError(`${flagOf([stray[0]])} is for use without a scenario file; ${advice}.`);
  }
  const loaded = flags.scenario === undefined ? fromFlagsAlone(flags) : await loadScenario(features, flags.scenario);
  // The masked copy changes alike, so that run.json shows what was run.
  for (const scenario of [loaded.scenario, loaded.masked as LoadedScenario['scenario']]) {
    scenario.seed = flags.seed ?? scenario.seed;
    scenario.load = overrideLoad(scenario.load, load);
    for (const workload of scenario.workloads)
      if (workload.load) workload.load = overrideLoad(scenario.load, workload.load, load);
  }
  return loaded;
}
