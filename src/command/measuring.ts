import type { Progress } from '../engine/progress.js';
import type { SessionOptions } from '../engine/session.js';
import type { RunResult } from '../product/measuring.js';
import { claimProcess } from '../sender/runtime.js';
import { EXIT } from './define.js';
import { isVerbose, type PrintFlags } from './flags.js';
import { stderrProgress } from './progress.js';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** A terminal signals npm and its child alike, and npm passes its own on: the two are one Ctrl-C. */
const SAME_PRESS_MS = 300;

/**
 * Runs a measurement with progress on stderr. The first Ctrl-C lets it drain and report what it has; the second
 * ends the process.
 */
export async function measuring<Result = RunResult>(
  flags: PrintFlags & { out?: string; includeText?: boolean },
  measure: (options: SessionOptions & { progress: Progress }) => Promise<Result>,
): Promise<Result> {
  claimProcess();
  const progress = stderrProgress(isVerbose(flags));
  const interrupter = new AbortController();
  let firstAt = 0;
  const interrupt = (): void => {
    if (interrupter.signal.aborted) {
      if (Date.now() - firstAt > SAME_PRESS_MS) process.exit(EXIT.interrupted);
      return;
    }
    firstAt = Date.now();
    progress.note('Interrupted: draining, then reporting what there is. Ctrl-C again ends it now.');
    interrupter.abort();
  };
  for (const signal of SIGNALS) process.on(signal, interrupt);
  try {
    const { out, includeText } = flags;
    return await measure({
      out,
      includeText,
      progress,
      signal: interrupter.signal,
      command: repeatable(process.argv.slice(2)),
    });
  } finally {
    progress.clear();
    for (const signal of SIGNALS) process.off(signal, interrupt);
  }
}

/** Without `--out`, since a repeat needs a new folder. */
function repeatable(words: readonly string[]): string[] {
  return words.filter((word, index) => !/^--out(=|$)/.test(word) && words[index - 1] !== '--out');
}
