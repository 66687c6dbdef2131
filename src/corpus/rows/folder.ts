import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileError } from '../../base/errors.js';

/** Hidden files, the lock files of open workbooks, and what archives from macOS add. */
const UNSEEN = /^(\.|~\$|__MACOSX$)/;

/** The files anywhere under a folder, by their paths within it, in order. */
export function filesUnder(folder: string, within = ''): string[] {
  try {
    return readdirSync(join(folder, within), { withFileTypes: true })
      .filter(({ name }) => !UNSEEN.test(name))
      .flatMap((entry) =>
        entry.isDirectory() ? filesUnder(folder, join(within, entry.name)) : join(within, entry.name),
      )
      .sort();
  } catch (error) {
    throw fileError(join(folder, within), error);
  }
}
