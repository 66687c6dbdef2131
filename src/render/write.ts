import { rmSync } from 'node:fs';
import { rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileError, MeasurementError, messageOf } from '../base/errors.js';
import { toJson } from '../base/json.js';
import { printable } from '../base/printable.js';
import { type Summary, summarise } from '../figures/summary.js';
import { FILES, writeWhole } from '../store/folder.js';
import { readRun } from '../store/read-run.js';
import type { Run } from '../store/run.js';
import { callsCsv, cellsCsv } from './csv.js';
import { histogramLog } from './hlog.js';
import { markdownReport } from './markdown.js';
import { type Occasion, type Opening, openingsOf, type ReportFeatures } from './opening.js';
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

/** Writes a run's report.html. It opens with what the features have to say, unless `openings` are given. */
export function writeRunPage(
  folder: string,
  occasion: Occasion,
  features: ReportFeatures,
  openings?: readonly Opening[],
): Promise<void> {
  const { run, summary } = occasion;
  // The plotting library is slow to load, so it waits until the measuring is over.
  return writePage(folder, async () => {
    const plan = await features.map(({ pages }) => pages?.[summary.kind]).find(Boolean)?.();
    const said = openings ?? (await openingsOf(occasion, features));
    const joining = await Promise.all(features.flatMap(({ section }) => section?.().then((own) => own.default) ?? []));
    return (await import('./html/run.js')).runPage(run, summary, features, plan?.default, said, joining);
  });
}

/** Writes everything that is computed from a run's logs. `source` is the run's own folder, or null for a what-if. */
export async function writeReports(
  folder: string,
  run: Run,
  summary: Summary,
  features: ReportFeatures,
  source: string | null = folder,
): Promise<void> {
  write(folder, FILES.summary, toJson(summary));
  write(folder, FILES.markdown, markdownReport(summary, run.manifest, features));
  write(folder, FILES.histograms, histogramLog(run));
  await writeRunPage(folder, { run, summary, folder: source ?? undefined }, features);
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

export async function rebuildReports(folder: string, features: ReportFeatures): Promise<Summary> {
  const run = await readRun(folder);
  const summary = summarise(run, features);
  await writeReports(folder, run, summary, features);
  return summary;
}
