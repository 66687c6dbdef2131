import type { ArgumentsCamelCase, Argv } from 'yargs';
import type { Command, Features } from '../product/feature.js';

export function defineCommand<Flags>(definition: {
  /** Such as `run [scenario]`. */
  usage: string;
  /** False keeps it out of the help. */
  summary: string | false;
  /** Declares the flags and at least one example. */
  flags(program: Argv, features: Features): Argv<Flags>;
  /** Resolves to the exit code, or to nothing for 0. Errors are thrown, and `main` prints them. */
  action(flags: ArgumentsCamelCase<Flags>, features: Features): Promise<number | undefined>;
}): Command {
  const { usage, summary, flags, action } = definition;
  return (program, features) =>
    program.command(
      usage,
      summary as string,
      (inner) => flags(inner, features),
      async (given) => {
        process.exitCode = (await action(given, features)) ?? EXIT.done;
      },
    );
}

export const EXIT = { done: 0, gateFailed: 1, badInput: 2, notMeasured: 3, inconclusive: 4, interrupted: 130 } as const;
