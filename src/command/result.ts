import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { toJson } from '../base/json.js';
import { printable } from '../base/printable.js';
import type { Summary } from '../figures/summary.js';
import type { Features } from '../product/feature.js';
import type { RunResult } from '../product/measuring.js';
import { type Sheet, terminalSheet, writeSheet } from '../render/sheet.js';
import { terminalReport } from '../render/terminal.js';
import { FILES } from '../store/folder.js';
import { EXIT } from './define.js';

export function printReportPath(folder: string): void {
  const page = join(folder, FILES.html);
  console.error(`Report: ${printable(existsSync(page) ? page : join(folder, FILES.markdown))}`);
}

export function printResult(
  { folder, summary }: Omit<RunResult, 'interrupted'>,
  json: boolean | undefined,
  features: Features,
): void {
  process.stdout.write(json ? toJson(summary) : `\n${terminalReport(summary, features)}\n\n`);
  for (const feature of features) {
    const closing = feature.closing?.({ folder, summary }, features);
    if (closing) (json ? process.stderr : process.stdout).write(`${closing}\n\n`);
  }
  printReportPath(folder);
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
