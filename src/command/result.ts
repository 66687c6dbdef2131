import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { toJson } from '../base/json.js';
import { printable } from '../base/printable.js';
import type { RunResult } from '../engine/experiment.js';
import type { Summary } from '../figures/summary.js';
import { terminalReport } from '../render/terminal.js';
import { FILES } from '../store/folder.js';
import { EXIT } from './define.js';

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
