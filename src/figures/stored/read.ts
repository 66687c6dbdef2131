import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileError, InputError } from '../../base/errors.js';
import { parseJson } from '../../base/json.js';
import { pathText } from '../../scenario/problems.js';
import { FILES } from '../../store/folder.js';
import { assertFormat, readManifest, readRun, runFolder } from '../../store/read-run.js';
import type { Run } from '../../store/run.js';
import { type FiguresExtension, summarise } from '../summary.js';
import { type Digest, digestSchema } from './digest.js';

/** A run as a command was given it: a folder, or a summary on its own. */
export interface StoredRun {
  path: string;
  digest: Digest;
  /** Null without the call log that the summary was computed from. */
  readLogs(): Promise<Run | null>;
}

function readJson(file: string): unknown {
  try {
    return parseJson(new TextDecoder().decode(readFileSync(file)));
  } catch (error) {
    throw fileError(file, error);
  }
}

function checked(summary: unknown, file: string, features: readonly FiguresExtension[]): Digest {
  assertFormat(summary, file);
  const { data, error } = digestSchema(features).safeParse(summary);
  if (data) return data;
  throw new InputError(
    `${file}: this is not a run's summary, or is damaged, at ${pathText(error.issues[0]?.path ?? [])}.`,
  );
}

export async function readStored(path: string, features: readonly FiguresExtension[]): Promise<StoredRun> {
  const folder = runFolder(path);
  const isFolder = statSync(folder, { throwIfNoEntry: false })?.isDirectory() === true;
  const file = isFolder ? join(folder, FILES.summary) : path;
  const holds = (name: string): boolean => isFolder && existsSync(join(folder, name));
  // A run that was killed has its logs and no summary.
  const fromLogs = isFolder && !holds(FILES.summary) && basename(path) !== FILES.summary;
  const digest = checked(fromLogs ? summarise(await readRun(folder), features) : readJson(file), file, features);
  const manifest = holds(FILES.manifest) ? readManifest(folder) : null;
  const isOwn = manifest?.id === digest.id;
  return {
    path,
    digest: isOwn ? { ...digest, machine: manifest.machine, versions: manifest.versions } : digest,
    async readLogs() {
      if (!isOwn || !holds(FILES.calls)) return null;
      const run = await readRun(folder);
      return digest.cells.every(({ calls }, index) => run.cells[index]?.calls.length === calls) ? run : null;
    },
  };
}
