// What the commands declare, as data for the help and for shell completion. yargs has no public way to give it back.

import type { Argv, Options } from 'yargs';
import type { Suggesting } from './flags.js';

export interface Flag extends Options, Suggesting {
  name: string;
}

export interface Outline {
  /** The words that lead to it, such as `corpus import`. Empty for railgauge itself. */
  path: string;
  /** Its last word. */
  name: string;
  /** Such as `corpus import <files..>`. */
  usage: string;
  summary: string;
  positionals: Flag[];
  flags: Flag[];
  /** Each line begins with `$0`. */
  examples: { line: string; purpose: string }[];
  epilogs: string[];
  commands: Outline[];
}

type Declare = (program: Argv) => unknown;

/** Runs `declare` on a stand-in for yargs, which notes what it is told. */
export function outlineOf(declare: Declare, usage = '', summary = ''): Outline {
  const path = usage.replace(/ [<[].*/, '');
  const outline: Outline = {
    ...{ path, name: path.split(' ').at(-1) ?? '', usage, summary },
    ...{ positionals: [], flags: [], examples: [], epilogs: [], commands: [] },
  };
  const groups = new Map<string, string>();
  const option = (name: string, options: Options): unknown => outline.flags.push({ ...options, name });
  const listeners: Record<string, (...given: never[]) => unknown> = {
    option,
    options: (all: Record<string, Options>) => Object.entries(all).map((entry) => option(...entry)),
    positional: (name: string, options: Options) => outline.positionals.push({ ...options, name }),
    group: (names: string[], group: string) => names.map((name) => groups.set(name, group)),
    example: (line: string, purpose: string) => outline.examples.push({ line, purpose }),
    epilog: (text: string) => outline.epilogs.push(text),
    command: (own: string, ownSummary: string | false, inner: Declare) =>
      ownSummary && outline.commands.push(outlineOf(inner, `${path} ${own}`.trim(), ownSummary)),
  };
  const program: Argv = new Proxy({} as Argv, {
    get:
      (_, method: string) =>
      (...given: never[]) => {
        listeners[method]?.(...given);
        return program;
      },
  });
  declare(program);
  return { ...outline, flags: outline.flags.map((flag) => ({ ...flag, group: groups.get(flag.name) ?? flag.group })) };
}

export const takesValue = ({ type }: Flag): boolean => type !== 'boolean';

/** As they are typed, the alias first: `-H`, `--header`. */
export const spellingsOf = ({ name, alias = [] }: Flag): string[] => [
  ...[alias].flat().map((letter) => `-${letter}`),
  `--${name}`,
];

/** Every command has these. */
export const QUESTION_FLAGS: readonly Flag[] = [
  { name: 'help', alias: 'h', type: 'boolean', describe: 'Show this help' },
  { name: 'version', type: 'boolean', describe: 'Show the version' },
];
