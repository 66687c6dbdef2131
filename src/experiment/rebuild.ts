import { type Summary, summarise } from '../analysis/summary.js';
import { writeReports } from '../report/write.js';
import { readRun } from '../store/read-run.js';

/** Computes a folder's reports from its logs. */
export async function reportOn(folder: string): Promise<Summary> {
  const run = await readRun(folder);
  const summary = summarise(run);
  await writeReports(folder, run, summary);
  return summary;
}
