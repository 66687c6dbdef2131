import { InputError } from '../../base/errors.js';
import { plural } from '../../base/format.js';
import { FORMATS, type Format } from '../../corpus/workload-spec.js';
import type { Progress } from '../../engine/progress.js';
import { statedTraffic, type TrafficOptions } from '../../figures/accuracy/traffic.js';
import type { Features } from '../../product/feature.js';
import { writeSheet } from '../../render/sheet.js';
import { assertFree } from '../../store/folder.js';
import { readVerdicts, type VerdictFile } from './read-verdicts.js';
import { type Scores, scoreFiles } from './score.js';
import { scoreSheetOf } from './tables.js';

export interface ScoreOptions extends TrafficOptions {
  /** Picks the holdout when the files have no split column. */
  seed?: number;
  /** Of every file, where their names do not tell. */
  format?: Format;
  /** A new or empty folder for score.json and score.md. */
  out?: string;
  /** Hears how each file was read. */
  progress?: Partial<Progress>;
}

/** Every two files are compared, so the work grows with the square of this. */
const MAX_FILES = 50;

/** Scores files of verdicts that were recorded elsewhere, and pairs every two by id. */
export async function score(
  _: Features,
  files: string | readonly string[],
  options: ScoreOptions = {},
): Promise<Scores> {
  const { seed = 1, format, out, progress } = options;
  const paths = [files].flat();
  const traffic = statedTraffic(options);
  if (!Number.isSafeInteger(seed)) throw new InputError(`--seed needs a whole number; got "${seed}".`);
  if (format !== undefined && !FORMATS.includes(format))
    throw new InputError(`--format needs one of ${FORMATS.join(', ')}.`);
  if (paths.length === 0 || paths.some((path) => typeof path !== 'string'))
    throw new InputError('score needs the paths of files of verdicts.');
  if (paths.length > MAX_FILES) throw new InputError(`score takes at most ${MAX_FILES} files. Score them in groups.`);
  if (out !== undefined) assertFree(out);
  const read: VerdictFile[] = [];
  for (const path of paths) {
    for (const file of await readVerdicts(path, format)) {
      const where = file.cell ? `${path}, ${file.cell.id}` : path;
      await progress?.note?.(`${where}: ${plural(file.tallies.length, 'item')}, read as ${file.reading}`);
      read.push(file);
    }
  }
  const scores = scoreFiles(read, { seed, traffic });
  if (out !== undefined) writeSheet(scores, scoreSheetOf(scores), out);
  return scores;
}
