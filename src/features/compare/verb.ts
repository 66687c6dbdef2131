import { join } from 'node:path';
import { InputError } from '../../base/errors.js';
import { isRecord, toJson } from '../../base/json.js';
import { readStored } from '../../figures/stored/read.js';
import type { Features } from '../../product/feature.js';
import { writePage } from '../../render/write.js';
import { assertFree, createFolder, FILES, writeWhole } from '../../store/folder.js';
import { pathOf, type RunPath } from '../../store/read-run.js';
import { gateExtensions } from '../gate/index.js';
import { type ComparedRun, type Comparison, compareRuns } from './compare.js';
import { markdownComparison } from './tables.js';

export interface CompareOptions {
  /** Compares every two of these arms. */
  arm?: string | readonly string[];
  /** A new or empty folder for compare.json and the reports. */
  out?: string;
}

/** The differences between the arms of one run, or of several. */
export async function compare(
  features: Features,
  runs: RunPath | readonly RunPath[],
  options: CompareOptions = {},
): Promise<Comparison> {
  if (!isRecord(options as unknown) || 'folder' in options)
    throw new InputError('compare takes its runs as one list, as in compare([a, b]).');
  const { arm = [], out } = options;
  if (out !== undefined) assertFree(out);
  const read: ComparedRun[] = [];
  for (const path of [runs].flat().map(pathOf)) {
    const { digest, readLogs } = await readStored(path, features);
    read.push({ path, digest, logs: await readLogs() });
  }
  const comparison = compareRuns(read, [arm].flat(), gateExtensions(features));
  if (out === undefined) return comparison;
  const folder = createFolder(out, 'compare');
  writeWhole(join(folder, 'compare.json'), toJson(comparison));
  writeWhole(join(folder, FILES.markdown), markdownComparison(comparison));
  await writePage(folder, async () => (await import('./page.js')).comparisonPage(comparison));
  return comparison;
}
