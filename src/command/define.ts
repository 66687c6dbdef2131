import type { ArgumentsCamelCase, Argv } from 'yargs';

/** The default export of each file in commands/. The file's name is the command's. */
export type Command = (program: Argv) => Argv;

export function defineCommand<Flags>(definition: {
  /** Such as `run [scenario]`. */
  usage: string;
  summary: string;
  /** Declares the flags and at least one example. */
  flags(program: Argv): Argv<Flags>;
  /** Resolves to the exit code, or to nothing for 0. Errors are thrown, and `main` prints them. */
  action(flags: ArgumentsCamelCase<Flags>): Promise<number | undefined>;
}): Command {
  return (program) =>
    program.command(definition.usage, definition.summary, definition.flags, async (flags) => {
      process.exitCode = await definition.action(flags);
    });
}

export const EXIT = { done: 0, gateFailed: 1, badInput: 2, notMeasured: 3, inconclusive: 4, interrupted: 130 } as const;
