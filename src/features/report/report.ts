import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../../base/errors.js';
import { type Summary, summarise } from '../../figures/summary.js';
import { withThresholds } from '../../figures/what-if.js';
import type { Features } from '../../product/feature.js';
import { writeCsv, writeReports } from '../../render/write.js';
import { assertFree, createFolder, FILES } from '../../store/folder.js';
import { pathOf, type RunPath, readRun, runFolder } from '../../store/read-run.js';

export interface SummariseOptions {
  /** By arm: gives the figures as if it had blocked from this score on. */
  threshold?: Record<string, number>;
}

/** Computes a run folder's summary from its logs. It writes nothing. */
export async function summariseRun(
  features: Features,
  run: RunPath,
  { threshold = {} }: SummariseOptions = {},
): Promise<Summary> {
  return summarise(withThresholds(await readRun(pathOf(run)), threshold), features);
}

/** Writes a run's reports again, in its own folder or in `out`. `exports` are the paths of the CSV files. */
export async function rebuild(
  features: Features,
  path: string,
  { out, csv, threshold }: SummariseOptions & { out?: string; csv: boolean },
): Promise<{ folder: string; summary: Summary; exports: string[] }> {
  if (out !== undefined) assertFree(out);
  const run = withThresholds(await readRun(path), threshold ?? {});
  if (!existsSync(join(runFolder(path), FILES.calls))) {
    throw new InputError(
      `${runFolder(path)} has no ${FILES.calls}, so its reports cannot be rebuilt; they are left as they are.`,
    );
  }
  const summary = summarise(run, features);
  // What was only worked out must not replace what was measured.
  const folder = out === undefined && !threshold ? runFolder(path) : createFolder(out, summary.name);
  await writeReports(folder, run, summary, features, threshold ? null : runFolder(path));
  return { folder, summary, exports: csv ? await writeCsv(folder, run, summary, features) : [] };
}
