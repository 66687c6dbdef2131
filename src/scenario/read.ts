import { readFile, stat } from 'node:fs/promises';
import { dirname, parse, resolve } from 'node:path';
import { isMap, isNode, isScalar, LineCounter, parseDocument } from 'yaml';
import type * as z from 'zod';
import { fileError, InputError, messageOf } from '../base/errors.js';
import { isRecord } from '../base/json.js';
import { createGuardrail } from '../guardrails/create.js';
import { requestHeaders } from '../load/request.js';
import { type AnyArm, type Arm, isCombined } from './arm.js';
import { type Environment, expandEnvironment, retyped } from './environment.js';
import { type Given, setAside } from './given.js';
import { overrideLoad } from './load.js';
import { type Path, type Problem, pathText, plainWords, problemsOf } from './problems.js';
import { type Scenario, scenarioSchema } from './schema.js';
import { Secrets } from './secrets.js';

const MAX_SCENARIO_BYTES = 2 ** 20;
const MAX_PROBLEMS_SHOWN = 8;

/** A checked scenario, with what is needed to resolve its paths and to show it safely. */
export interface LoadedScenario {
  scenario: Scenario;
  /** Its paths are relative to this folder. */
  baseDir: string;
  /** As run.json keeps it. */
  masked: Record<string, unknown>;
  secrets: Secrets;
  /** The code and items that the scenario held, by the names that stand in their place. */
  given: Given;
}

export interface ParseOptions {
  /** The keys that features add. */
  keys?: z.ZodRawShape;
  baseDir?: string;
  environment?: Environment;
  /** How an error names the place of a key. By default, its path. */
  locate?(path: Path): string;
}

export const headersOf = (arm: Arm): Record<string, string> =>
  Object.fromEntries(Object.entries(arm.headers ?? {}).map(([name, value]) => [name, String(value)]));

/** What only an arm's adapter and the HTTP layer can tell. */
function armProblems(arm: AnyArm, index: number): Problem[] {
  if (isCombined(arm)) return [];
  try {
    // A module is checked once it is loaded.
    requestHeaders({
      url: arm.api === 'module' ? new URL(arm.url) : createGuardrail(arm).url,
      headers: headersOf(arm),
    });
    return [];
  } catch (error) {
    if (error instanceof InputError) return [{ path: ['arms', index], message: error.message }];
    throw error;
  }
}

/** Checks a scenario given as data. Throws an InputError that lists what is wrong. */
export function parseScenario(data: unknown, options: ParseOptions = {}): LoadedScenario {
  const { keys = {}, baseDir = process.cwd(), environment = process.env, locate = pathText } = options;
  const secrets = new Secrets();
  const refuse = (problems: readonly Problem[]): InputError => {
    const lines = problems.map(({ path, message }) => `${locate(path) || 'the scenario'}: ${message.trim()}`);
    const more = lines.length > MAX_PROBLEMS_SHOWN ? [`and ${lines.length - MAX_PROBLEMS_SHOWN} more`] : [];
    return new InputError(secrets.redact([...lines.slice(0, MAX_PROBLEMS_SHOWN), ...more].join('\n')));
  };
  if (!isRecord(data))
    throw refuse([{ path: [], message: 'needs keys such as arms and load; `railgauge init` writes one' }]);

  const { settings, given } = setAside(data);
  let expansion: ReturnType<typeof expandEnvironment>;
  try {
    expansion = expandEnvironment(settings, environment);
  } catch (error) {
    throw refuse([{ path: [], message: messageOf(error) }]);
  }
  if (expansion.problems.length > 0) throw refuse(expansion.problems);

  const schema = scenarioSchema(keys);
  let parsed = schema.safeParse(expansion.value, { error: plainWords });
  if (!parsed.success && expansion.substitutions.size > 0) {
    parsed = schema.safeParse(retyped(expansion, problemsOf(parsed.error.issues)), { error: plainWords });
  }
  if (!parsed.success) throw refuse(problemsOf(parsed.error.issues));

  const scenario = { ...parsed.data, load: overrideLoad(parsed.data.load) };
  const masked = secrets.mask(scenario, expansion.substitutions) as Record<string, unknown>;
  const problems = scenario.arms.flatMap(armProblems);
  if (problems.length > 0) throw refuse(problems);
  return { scenario, baseDir, masked, secrets, given };
}

async function readText(file: string): Promise<string> {
  try {
    const about = await stat(file);
    if (about.size > MAX_SCENARIO_BYTES || about.isCharacterDevice()) {
      throw new Error('a scenario is a YAML or JSON file of at most 1 MiB');
    }
    return await readFile(file, 'utf8');
  } catch (error) {
    throw fileError(file, error);
  }
}

/** Reads a YAML or JSON scenario. Errors name the file, the line and the key. */
export async function readScenario(
  file: string,
  options: Pick<ParseOptions, 'keys' | 'environment'> = {},
): Promise<LoadedScenario> {
  const text = await readText(file);
  if (text.includes('\0')) throw new InputError(`${file}: this is not UTF-8 text; save it as UTF-8.`);
  const lineCounter = new LineCounter();
  // Pretty errors quote the line, which may hold a key.
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true, logLevel: 'silent' });
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line;

  const [error] = document.errors;
  if (error) {
    const line = lineAt(error.pos[0]);
    const hint = text.split('\n')[line - 1]?.includes('${')
      ? ' Inside { } or [ ], a value that reads the environment needs quotes.'
      : '';
    throw new InputError(`${file}:${line}: not valid YAML or JSON: ${error.message.replace(/: ".*/s, '')}.${hint}`);
  }

  const offsetOf = (path: Path): number => {
    if (path.length === 0) return 0;
    const parent = document.getIn(path.slice(0, -1), true);
    const pair = isMap(parent) ? parent.items.find(({ key }) => isScalar(key) && key.value === path.at(-1)) : undefined;
    const node = pair?.key ?? document.getIn(path, true);
    return (isNode(node) ? node.range?.[0] : undefined) ?? offsetOf(path.slice(0, -1));
  };
  const locate = (path: Path): string => (path.length ? `${file}:${lineAt(offsetOf(path))}: ${pathText(path)}` : file);

  let data: unknown;
  try {
    data = document.toJS();
  } catch (cause) {
    throw new InputError(`${file}: ${messageOf(cause)}`);
  }
  const named = isRecord(data) ? { name: parse(file).name, ...data } : data;
  return parseScenario(named, { ...options, baseDir: dirname(resolve(file)), locate });
}
