import { rmSync } from 'node:fs';
import { rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileError, MeasurementError, messageOf } from '../base/errors.js';
import { toJson } from '../base/json.js';
import { printable } from '../base/printable.js';
import { type FiguresExtension, type Summary, summarise } from '../figures/summary.js';
import { FILES, writeWhole } from '../store/folder.js';
import { readRun } from '../store/read-run.js';
import type { Run } from '../store/run.js';
import { callsCsv, cellsCsv } from './csv.js';
import { histogramLog } from './hlog.js';
import { markdownReport } from './markdown.js';
import type { ReportExtension } from './tables.js';

const CSV = { cells: 'cells.csv', calls: 'calls.csv' };

function unwritten(folder: string, name: string, error: unknown): MeasurementError {
  const { message } = fileError(join(folder, name), error);
  return new MeasurementError(
    `${message}. The call log is whole; \`railgauge report RUN --out DIR\` writes the reports elsewhere.`,
  );
}

function write(folder: string, name: string, content: string): void {
  try {
    writeWhole(join(folder, name), content);
  } catch (error) {
    throw unwritten(folder, name, error);
  }
}

/** Writes report.html. A page that cannot be built costs nothing else, and leaves no older one in its place. */
export async function writePage(folder: string, build: () => Promise<string>): Promise<void> {
  const page = await build().catch((error) => {
    process.emitWarning(
      `${FILES.html} could not be built: ${printable(messageOf(error))}. The other reports are whole.`,
    );
    return null;
  });
  if (page === null) rmSync(join(folder, FILES.html), { force: true });
  else write(folder, FILES.html, page);
}

/** Writes everything in a run folder that is computed from its logs. */
export async function writeReports(
  folder: string,
  run: Run,
  summary: Summary,
  features: readonly ReportExtension[],
): Promise<void> {
  write(folder, FILES.summary, toJson(summary));
  write(folder, FILES.markdown, markdownReport(summary, run.manifest, features));
  write(folder, FILES.histograms, histogramLog(run));
  // The plotting library is slow to load, so it waits until the measuring is over.
  await writePage(folder, async () => {
    const loadPlan = features.map(({ pages }) => pages?.[summary.kind]).find(Boolean);
    return (await import('./html/run.js')).runPage(run, summary, features, (await loadPlan?.())?.default);
  });
}

/** Writes cells.csv and calls.csv, and returns their paths. The calls are streamed, and appear whole or not at all. */
export async function writeCsv(
  folder: string,
  run: Run,
  summary: Summary,
  features: readonly ReportExtension[],
): Promise<string[]> {
  write(folder, CSV.cells, cellsCsv(summary, features));
  const partial = join(folder, `${CSV.calls}.${process.pid}.partial`);
  try {
    await writeFile(partial, callsCsv(run));
    await rename(partial, join(folder, CSV.calls));
  } catch (error) {
    rmSync(partial, { force: true });
    throw unwritten(folder, CSV.calls, error);
  }
  return Object.values(CSV).map((name) => join(folder, name));
}

export async function rebuildReports(
  folder: string,
  features: readonly (FiguresExtension & ReportExtension)[],
): Promise<Summary> {
  const run = await readRun(folder);
  const summary = summarise(run, features);
  await writeReports(folder, run, summary, features);
  return summary;
}
