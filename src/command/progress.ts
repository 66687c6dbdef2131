import { chalkStderr } from 'chalk';
import { count, duration, figure } from '../base/format.js';
import { printable } from '../base/printable.js';
import type { LiveStatus, Progress } from '../engine/progress.js';
import { WIDTH, wrapped } from '../render/terminal-table.js';

/** Off a terminal, a verbose run has a line at the end of each cell, and otherwise at most this often. */
const VERBOSE_EVERY_MS = 10_000;
/** Any other has a line after each of these waits, and then the last again: CI runners end a job that stays silent. */
const WAITS_MS = [30_000, 120_000, 300_000];
const ERASE_LINE = '\r\x1b[2K';

function statusLine(status: LiveStatus, width: number, isBrief = false): string {
  const { round, rounds, warmingUp, rate, inFlight, p50Ms, p99Ms, errors, leftMs } = status;
  // Calls without a verdict rank at the timeout.
  const atLeast = (shareBeyond: number): string => (errors > shareBeyond * status.calls ? '≥' : '');
  const figures = warmingUp
    ? ['warming up', `in flight ${count(inFlight)}`]
    : [
        `${figure(rate || null)}/s`,
        `in flight ${count(inFlight)}`,
        `p50 ${atLeast(0.5)}${figure(p50Ms)} p99 ${atLeast(0.01)}${figure(p99Ms)} ms`,
        `errors ${count(errors)}`,
      ];
  const left = leftMs === null ? [] : [`${duration(Math.max(1, Math.ceil(leftMs / 1000)) * 1000)} left`];
  const tail = ` round ${round + 1}/${rounds}: ${[...(isBrief ? figures.slice(-1) : figures), ...left].join(', ')}`;
  return (printable(status.cell).slice(0, Math.max(8, width - tail.length)) + tail).slice(0, width);
}

/** Progress on stderr: one live line on a terminal, and plain lines elsewhere. */
export function stderrProgress(verbose = false): Progress & { clear(): void } {
  const { stderr } = process;
  const live = stderr.isTTY && process.env.TERM !== 'dumb';
  let drawn = false;
  let plainAt = Date.now();
  let plainLines = 0;
  const waitMs = (): number =>
    verbose ? VERBOSE_EVERY_MS : (WAITS_MS[Math.min(plainLines, WAITS_MS.length - 1)] ?? 0);
  // The first formatted number loads locale data, which must not take a core from a turn.
  count(0);

  const clear = (): void => {
    if (drawn) stderr.write(ERASE_LINE);
    drawn = false;
  };
  const show = (status: LiveStatus, force: boolean): void => {
    if (live) {
      stderr.write(ERASE_LINE + chalkStderr.dim(statusLine(status, (stderr.columns || 100) - 1)));
      drawn = true;
    } else if (force || Date.now() - plainAt >= waitMs()) {
      stderr.write(`${statusLine(status, verbose ? 100 : WIDTH, !verbose)}\n`);
      plainLines++;
      plainAt = Date.now();
    }
  };
  return {
    clear,
    note(text) {
      clear();
      stderr.write(`${wrapped(text, '  ')}\n`);
    },
    status: (status) => show(status, false),
    turnEnded: (status) => show(status, verbose && status.round + 1 === status.rounds),
  };
}
