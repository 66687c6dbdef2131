import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Summary } from '../analysis/summary.js';
import type { RunResult } from '../experiment/conduct.js';
import { printable } from '../report/printable.js';
import { terminalReport } from '../report/terminal.js';
import { FILES, toJson } from '../store/folder.js';
import { EXIT } from './exit-codes.js';

export function printReportPath(folder: string): void {
  const page = join(folder, FILES.html);
  console.error(`Report: ${printable(existsSync(page) ? page : join(folder, FILES.markdown))}`);
}

export function printResult({ folder, summary }: Omit<RunResult, 'interrupted'>, json: boolean | undefined): void {
  process.stdout.write(json ? toJson(summary) : `\n${terminalReport(summary)}\n\n`);
  printReportPath(folder);
}

export function exitCodeOf({ summary, interrupted }: { summary: Summary; interrupted: boolean }): number {
  if (interrupted) return EXIT.interrupted;
  return summary.complete && summary.cells.every(({ valid }) => valid) ? EXIT.done : EXIT.notMeasured;
}
