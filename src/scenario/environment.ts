import type { Path, Problem } from './problems.js';
import { mapLeaves } from './tree.js';

export type Environment = Readonly<Record<string, string | undefined>>;

/** A string of the scenario that read the environment. */
export interface Substitution {
  typed: string;
  values: string[];
}

export interface Expansion {
  value: unknown;
  /** By `pathKey`. */
  substitutions: Map<string, Substitution>;
  problems: Problem[];
}

const REFERENCE = /\$(\$?)\{([A-Za-z_]\w*)\}/g;
const KEY_IN_COMMAND = /\$\{?(\w{0,60}(?:KEY|TOKEN|SECRET|PASS|AUTH|CRED)\w*)/gi;
const COMMAND_KEYS: readonly PropertyKey[] = ['start', 'stop', 'break', 'restore'];

export const pathKey = (path: Path): string => JSON.stringify(path);

/** The shell reads the environment itself, and so never takes a variable's value for a command. */
export const isCommand = (path: Path): boolean =>
  path.findIndex((key) => typeof key === 'number') === path.length - 2 &&
  path.length > 2 &&
  COMMAND_KEYS.includes(path.at(-1) ?? '');

/** Replaces `${NAME}` in every string. It runs after parsing, so a value cannot change the scenario's structure. */
export function expandEnvironment(scenario: unknown, environment: Environment): Expansion {
  const substitutions = new Map<string, Substitution>();
  const problems: Problem[] = [];
  const value = mapLeaves(scenario, (leaf, path) => {
    if (typeof leaf !== 'string') return leaf;
    if (isCommand(path)) {
      // The command may print them.
      const keys = [...leaf.matchAll(KEY_IN_COMMAND)].flatMap(([, name = '']) => environment[name] ?? []);
      substitutions.set(pathKey(path), { typed: leaf, values: keys });
      return leaf;
    }
    const values: string[] = [];
    const expanded = leaf.replace(REFERENCE, (reference, escaped: string, name: string) => {
      if (escaped) return reference.slice(1);
      const found = environment[name];
      if (found === undefined)
        problems.push({ path, message: `the environment variable ${name} is not set; export it` });
      values.push(found ?? '');
      return found ?? '';
    });
    if (expanded !== leaf) substitutions.set(pathKey(path), { typed: leaf, values });
    return expanded;
  });
  return { value, substitutions, problems };
}

/** The environment holds only text; where a key refused that, this offers the number or boolean that it spells. */
export function retyped({ value, substitutions }: Expansion, refused: readonly Problem[]): unknown {
  return mapLeaves(value, (leaf, path) => {
    if (typeof leaf !== 'string' || !substitutions.has(pathKey(path))) return leaf;
    if (!refused.some((problem) => problem.path.every((key, index) => key === path[index]))) return leaf;
    if (/^(true|false)$/.test(leaf)) return leaf === 'true';
    return leaf.trim() === '' || Number.isNaN(Number(leaf)) ? leaf : Number(leaf);
  });
}
