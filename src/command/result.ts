import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { toJson } from '../base/json.js';
import { printable } from '../base/printable.js';
import type { Summary } from '../figures/summary.js';
import type { Features } from '../product/feature.js';
import type { RunResult } from '../product/measuring.js';
import { type Sheet, terminalSheet, writeSheet } from '../render/sheet.js';
import { terminalReport } from '../render/terminal.js';
import { runAnswer } from '../render/terminal-answer.js';
import { type Brief, terminalAnswer, terminalBrief } from '../render/terminal-brief.js';
import { overviewTable } from '../render/terminal-overview.js';
import { FILES } from '../store/folder.js';
import { EXIT } from './define.js';
import type { PrintFlags } from './flags.js';

export function printReportPath(folder: string): void {
  const page = join(folder, FILES.html);
  console.error(`Report: ${printable(existsSync(page) ? page : join(folder, FILES.markdown))}`);
}

/** What a command has to print, in each of its forms. */
export interface Printout {
  /** For `--json`. */
  data: unknown;
  brief(): Brief;
  /** For `--verbose`. */
  whole(): string;
  /** Names, on stderr, the files that were written. */
  signpost?(): void;
}

/** Prints the form that the flags ask for. On a terminal the answer comes last, after the paths of the files. */
export function print({ data, brief, whole, signpost }: Printout, { json, verbose }: PrintFlags): void {
  if (json) {
    process.stdout.write(toJson(data));
    signpost?.();
    return;
  }
  const short = brief();
  const body = (verbose ? whole() : terminalBrief(short)).trim();
  if (body) process.stdout.write(`\n${body}\n\n`);
  signpost?.();
  process.stdout.write(`${terminalAnswer(short.answer)}\n`);
}

type Finished = Omit<RunResult, 'interrupted'>;

const closingsOf = (result: Finished, features: Features): string[] =>
  features.flatMap((feature) => feature.closing?.(result, features) ?? []);

export function runPrintout(result: Finished, features: Features): Printout {
  const { folder, summary } = result;
  return {
    data: summary,
    brief: () => {
      const usual = {
        tables: [overviewTable(summary, features)],
        warnings: summary.warnings,
        answer: runAnswer(summary, features),
      };
      return Object.assign(usual, ...features.map((feature) => feature.brief?.(result, features)));
    },
    whole: () => [terminalReport(summary, features), ...closingsOf(result, features)].join('\n\n'),
    signpost: () => printReportPath(folder),
  };
}

/** Prints a run. `changes` replace parts of its usual printout. */
export function printResult(
  result: Finished,
  flags: PrintFlags,
  features: Features,
  changes: Partial<Printout> = {},
): void {
  if (flags.json) for (const closing of closingsOf(result, features)) process.stderr.write(`${closing}\n\n`);
  print({ ...runPrintout(result, features), ...changes }, flags);
}

export function exitCodeOf({ summary, interrupted }: { summary: Summary; interrupted: boolean }): number {
  if (interrupted) return EXIT.interrupted;
  return summary.complete && summary.cells.every(({ valid }) => valid) ? EXIT.done : EXIT.notMeasured;
}

/** Writes a sheet under `--out`, and returns what stdout gets. */
export function deliverSheet(result: unknown, sheet: Sheet, { out, json }: { out?: string; json?: boolean }): string {
  if (out !== undefined) console.error(`Report: ${printable(writeSheet(result, sheet, out))}`);
  return json ? toJson(result) : terminalSheet(sheet);
}
