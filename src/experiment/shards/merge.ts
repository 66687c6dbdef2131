import type { Summary } from '../../analysis/summary.js';
import { createFolder } from '../../store/folder.js';
import { readShards, writeMerged } from '../../store/merge.js';
import { reportOn } from '../rebuild.js';

/** Joins the folders of all the shards of one run into an ordinary run folder: `out`, or one under reports/. */
export async function mergeRuns(paths: readonly string[], out?: string): Promise<{ folder: string; summary: Summary }> {
  const shards = readShards(paths);
  const folder = createFolder(out, shards[0].manifest.name);
  await writeMerged(shards, folder);
  return { folder, summary: await reportOn(folder) };
}
