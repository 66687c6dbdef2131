// What the commands declare to yargs, as data.
import yargs, { type Argv, type Options } from 'yargs';
import type { Features } from '../../src/product/feature.js';

export interface Flag extends Options {
  /** As it is typed: `--rate`, or `<run>` for a word without a flag. */
  name: string;
}

export interface DeclaredCommand {
  /** Such as `corpus import`. */
  name: string;
  usage: string;
  summary: string;
  flags: Flag[];
  examples: string[];
  epilogs: string[];
}

type Builder = (program: Argv) => unknown;

/** Runs a builder on a real yargs, which has no public way to list what it was told, and listens in. */
function declaredBy(build: Builder, own: DeclaredCommand): DeclaredCommand[] {
  const program = yargs([]);
  const below: DeclaredCommand[] = [];
  const flags = new Map<string, Flag>();
  const note = (name: string, options: Options): unknown => flags.set(name, { ...flags.get(name), ...options, name });
  const option = (key: string | Record<string, Options>, options: Options): void => {
    for (const [name, one] of Object.entries(typeof key === 'string' ? { [key]: options } : key))
      note(`--${name}`, one);
  };
  const listeners = {
    option,
    options: option,
    positional: (name: string, options: Options) => note(`<${name}>`, options),
    group: (names: string | string[], group: string) => [names].flat().map((name) => note(`--${name}`, { group })),
    example: (line: string | string[][]) =>
      own.examples.push(...(typeof line === 'string' ? [line] : line.map(([text = '']) => text))),
    epilog: (text: string) => own.epilogs.push(text),
    command(usage: string, summary: string | false, inner: Builder) {
      const whole = `${own.name} ${usage}`.trim();
      const name = whole.replace(/ [<[].*/, '');
      if (summary)
        below.push(...declaredBy(inner, { name, usage: whole, summary, flags: [], examples: [], epilogs: [] }));
    },
  };
  for (const [method, listen] of Object.entries(listeners) as [string, (...given: unknown[]) => unknown][]) {
    Reflect.set(program, method, (...given: unknown[]) => {
      listen(...given);
      return program;
    });
  }
  build(program);
  // A group may name a flag that this command does not have.
  const declared = [...flags.values()].filter((flag) =>
    Object.keys(flag).some((key) => !['name', 'group'].includes(key)),
  );
  return below.length > 0 ? below : [{ ...own, flags: declared }];
}

/** Every command that the help shows, with a subcommand in place of its parent. */
export async function declaredCommands(features: Features): Promise<DeclaredCommand[]> {
  const loaded = await Promise.all(
    features.flatMap(({ commands = {} }) => Object.values(commands).map((load) => load())),
  );
  const root = { name: '', usage: '', summary: '', flags: [], examples: [], epilogs: [] };
  return declaredBy((program) => loaded.map(({ default: declare }) => declare(program, features)), root);
}
