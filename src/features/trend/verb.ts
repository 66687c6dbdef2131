import { join } from 'node:path';
import { InputError } from '../../base/errors.js';
import { count } from '../../base/format.js';
import { toJson } from '../../base/json.js';
import { readStored } from '../../figures/stored/read.js';
import type { Features } from '../../product/feature.js';
import { writeSheet } from '../../render/sheet.js';
import { writePage } from '../../render/write.js';
import { assertFree, writeWhole } from '../../store/folder.js';
import { pathOf, type RunPath } from '../../store/read-run.js';
import { type NamedRun, type Trend, trendOf } from './series.js';
import { benchmarkEntries, trendSheet } from './tables.js';

/** The search for changes grows with the square of this. */
const MAX_RUNS = 1000;

export interface TrendOptions {
  /** A new or empty folder for trend.json, trend.md, report.html and benchmark.json. */
  out?: string;
}

/** Follows every figure through runs, summaries or baselines, and names the run at which one really changed. */
export async function trend(
  features: Features,
  runs: RunPath | readonly RunPath[],
  { out }: TrendOptions = {},
): Promise<Trend> {
  const paths = [runs].flat().map(pathOf);
  if (paths.length === 0 || paths.length > MAX_RUNS)
    throw new InputError(`trend takes from 1 to ${count(MAX_RUNS)} runs.`);
  if (out !== undefined) assertFree(out);
  const read: NamedRun[] = [];
  for (const path of paths) read.push({ path, digest: (await readStored(path, features)).digest });
  const result = trendOf(read);
  if (out === undefined) return result;
  writeSheet(result, trendSheet(result), out);
  writeWhole(join(out, 'benchmark.json'), toJson(benchmarkEntries(result)));
  await writePage(out, async () => (await import('./page.js')).trendPage(result));
  return result;
}
