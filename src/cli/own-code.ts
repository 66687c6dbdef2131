import { chalkStderr } from 'chalk';
import { messageOf } from '../base/errors.js';
import { inertInLogs, printableLines } from '../base/printable.js';
import { loadedModules } from '../engine/own-code.js';

/** An error in a timer of a user's module, such as a token that could not be renewed, must not lose the run. */
export function surviveOwnCode(): void {
  const told = new Set<string>();
  const survive = (error: unknown, origin: string): void => {
    const stack = error instanceof Error ? (error.stack ?? '') : '';
    // A failed fetch leaves no trace of its caller, so a rejection may be any module's.
    const traced = [...loadedModules].filter(([url]) => stack.includes(url) || stack.includes(new URL(url).pathname));
    const suspects = traced.length > 0 || origin !== 'unhandledRejection' ? traced : [...loadedModules];
    const [, first] = suspects[0] ?? [];
    if (!first) {
      process.off('uncaughtException', survive);
      process.nextTick(() => {
        throw error;
      });
      return;
    }
    const names = suspects.map(([, { name }]) => name).join(' or ');
    const text = `${names} threw outside any call, and the run goes on: ${first.secrets.redact(messageOf(error))}`;
    if (!told.has(text)) console.error(`${chalkStderr.yellow('warning:')} ${inertInLogs(printableLines(text))}`);
    told.add(text);
  };
  process.on('uncaughtException', survive);
}

/** A module's timer or socket must not keep a command alive that has ended. */
export async function leaveOwnCode(): Promise<void> {
  if (loadedModules.size === 0) return;
  for (const stream of [process.stdout, process.stderr]) await new Promise((flushed) => stream.write('', flushed));
  process.exit();
}
