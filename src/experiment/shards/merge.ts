import { type Summary, summarise } from '../../analysis/summary.js';
import { writeReports } from '../../report/write.js';
import { createFolder } from '../../store/folder.js';
import { readShards, writeMerged } from '../../store/merge.js';
import { readRun } from '../../store/read-run.js';

/** Computes the reports of a folder whose logs have just been merged. */
export async function reportMerged(folder: string): Promise<Summary> {
  const run = await readRun(folder);
  const summary = summarise(run);
  await writeReports(folder, run, summary);
  return summary;
}

/** Joins the folders of all the shards of one run into an ordinary run folder: `out`, or one under reports/. */
export async function mergeRuns(paths: readonly string[], out?: string): Promise<{ folder: string; summary: Summary }> {
  const shards = readShards(paths);
  const folder = createFolder(out, shards[0].manifest.name);
  await writeMerged(shards, folder);
  return { folder, summary: await reportMerged(folder) };
}
