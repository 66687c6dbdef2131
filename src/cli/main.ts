#!/usr/bin/env node
import chalk, { chalkStderr } from 'chalk';
import yargs, { type Argv } from 'yargs';
import { codeOf, InputError, InterruptedError, MeasurementError, messageOf } from '../base/errors.js';
import { didYouMean } from '../base/nearest.js';
import { VERSION } from '../base/package.js';
import { inertInLogs, printableLines } from '../base/printable.js';
import { EXIT } from '../command/define.js';
import { allFeatures } from '../product/registry.js';
import { leaveOwnCode, surviveOwnCode } from './own-code.js';
import { asksAbout, checkedWords, withoutStrayWords } from './words.js';
import '../features/list.js';

/** yargs turns a repeated flag into a list, which a flag for one value must not receive. */
function refuseRepeats(words: readonly string[], flags: Record<string, unknown>, declared: unknown): true {
  const lists = (declared as { array: string[] }).array;
  for (const [name, value] of Object.entries(flags)) {
    const typed = words.filter((word) => word === `--${name}` || word.startsWith(`--${name}=`));
    if (Array.isArray(value) && typed.length > 1 && !lists.includes(name)) {
      throw new InputError(`--${name} is given more than once; keep one.`);
    }
  }
  return true;
}

/** yargs reads `--gate=yes` as false. */
function refuseSwitchValues(words: readonly string[], declared: unknown): true {
  for (const word of words) {
    const name = /^--([\w-]+)=(?!(true|false)$)/.exec(word)?.[1];
    if (name && (declared as { boolean: string[] }).boolean.includes(name)) {
      throw new InputError(`--${name} takes no value; give it alone, or leave it out.`);
    }
  }
  return true;
}

/** yargs lays out the help before every command that it runs, which takes a tenth of a second with these flags. */
function hideFlags(program: Argv, declared: unknown): true {
  for (const name of Object.keys((declared as { key: object }).key)) program.hide(name);
  return true;
}

/** yargs drops a lone `-`, which names standard input, so it is parsed as a word that nobody can type. */
const DASH = '\0';

function restoreDashes(flags: Record<string, unknown>): void {
  const restored = (value: unknown): unknown => (value === DASH ? '-' : value);
  for (const [name, value] of Object.entries(flags))
    flags[name] = Array.isArray(value) ? value.map(restored) : restored(value);
}

async function main(typed: string[]): Promise<void> {
  const words = typed.length > 0 ? checkedWords(typed) : ['--help'];
  const features = await allFeatures();
  const commands = new Map(features.flatMap((feature) => Object.entries(feature.commands ?? {})));
  const names = [...commands.keys()];
  const [first = ''] = words;
  const known = names.includes(first);
  if (/^\w/.test(first) && first !== 'help' && !known) {
    throw new InputError(`unknown command "${first}". ${didYouMean(first, names)} See railgauge --help.`);
  }
  // Loading only the command that was asked for keeps start-up short.
  const declarations = await Promise.all(
    [...commands].flatMap(([name, load]) => (!known || name === first ? load() : [])),
  );
  const declareAll = (program: Argv): void => {
    for (const { default: declare } of declarations) declare(program, features);
  };
  if (asksAbout(words, names)) {
    const wantsHelp = words.some((word) => ['help', '--help', '-h'].includes(word));
    return console.log(wantsHelp ? (await import('./help.js')).helpFor(words, declareAll) : VERSION);
  }
  const program: Argv = yargs(words.map((word) => (word === '-' ? DASH : word)))
    .middleware(restoreDashes, true)
    .scriptName('railgauge')
    .help(false)
    .version(false)
    .locale('en')
    .parserConfiguration({ 'dot-notation': false, 'greedy-arrays': false, 'parse-positional-numbers': false })
    .demandCommand(1, 'name a command')
    .strict()
    .check(
      (flags, declared) =>
        refuseRepeats(words, flags, declared) && refuseSwitchValues(words, declared) && hideFlags(program, declared),
    )
    .exitProcess(false)
    .fail((message, error) => {
      if (error && error.name !== 'YError') throw error;
      throw new InputError(`${withoutStrayWords(message, words)}\nSee railgauge ${known ? `${first} ` : ''}--help.`);
    });
  declareAll(program);
  await program.parseAsync();
  // Every command sets the exit code. Without one, nothing was done, and that must not read as a pass.
  if (process.exitCode === undefined) throw new InputError('no command was run. See railgauge --help.');
}

// chalk 5 does not read NO_COLOR.
if (process.env.NO_COLOR) {
  chalk.level = 0;
  chalkStderr.level = 0;
}

for (const stream of [process.stdout, process.stderr]) {
  // Any output can quote a corpus or a server, so all of it passes through here.
  const write = stream.write.bind(stream) as (chunk: unknown, ...rest: unknown[]) => boolean;
  stream.write = (chunk: unknown, ...rest: unknown[]) =>
    write(typeof chunk === 'string' ? inertInLogs(chunk) : chunk, ...rest);
  // A reader that stops early, such as `head`, is not a failure.
  stream.on('error', (error) => {
    if (codeOf(error) !== 'EPIPE') process.exitCode = EXIT.notMeasured;
  });
}

surviveOwnCode();
try {
  await main(process.argv.slice(2));
} catch (error) {
  const exits = [
    [InputError, EXIT.badInput],
    [MeasurementError, EXIT.notMeasured],
    [InterruptedError, EXIT.interrupted],
  ] as const;
  const exit = exits.find(([kind]) => error instanceof kind)?.[1];
  const expected = exit !== undefined || codeOf(error) !== undefined;
  const text = expected || !(error instanceof Error) ? messageOf(error) : `a bug in railgauge: ${error.stack}`;
  console.error(`${chalkStderr.red('error:')} ${printableLines(text)}`);
  process.exitCode = exit ?? EXIT.notMeasured;
}
await leaveOwnCode();
