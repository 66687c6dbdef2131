import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileError, InputError } from '../../base/errors.js';
import { parseJson } from '../../base/json.js';
import { pathText } from '../../scenario/problems.js';
import { isEvent } from '../../store/event.js';
import { endEvent } from '../../store/events.js';
import { FILES } from '../../store/folder.js';
import type { ItemRecord } from '../../store/manifest.js';
import { assertFormat, linesOf, readManifest, readRun, runFolder } from '../../store/read-run.js';
import type { Run } from '../../store/run.js';
import { type FiguresExtension, summarise } from '../summary.js';
import { type Digest, digestSchema } from './digest.js';

/** A run as a command was given it: a folder, or a summary on its own. */
export interface StoredRun {
  path: string;
  digest: Digest;
  /** A workload's items, unless it is a summary on its own. */
  itemsOf(workload: string): readonly ItemRecord[] | undefined;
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

/** The log that has lost lines since the summary was written, if one has. A folder may be kept without its logs. */
async function cutLog(folder: string, { cells, complete }: Digest): Promise<string | undefined> {
  const [calls, events] = [join(folder, FILES.calls), join(folder, FILES.events)];
  if (existsSync(calls)) {
    let wholeLines = 0;
    if (cells.some(({ redoneRounds }) => redoneRounds > 0)) {
      // The lines of a round that was run again would make up for lost ones.
      for (const cell of (await readRun(folder)).cells) wholeLines += cell.calls.length;
    } else {
      for await (const lines of linesOf(calls))
        wholeLines += lines.filter((line) => line.trimEnd().endsWith('}')).length;
    }
    if (wholeLines < cells.reduce((sum, cell) => sum + cell.calls, 0)) return calls;
  }
  if (!complete || !existsSync(events)) return undefined;
  for await (const lines of linesOf(events)) {
    const ends = lines.filter((line) => line.includes(`"${endEvent.type}"`)).map(parseJson);
    if (ends.some((event) => isEvent(event) && event.type === endEvent.type)) return undefined;
  }
  return events;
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
  const cut = isOwn && !fromLogs && (await cutLog(folder, digest));
  if (cut) {
    throw new InputError(
      `${cut} is cut short: it holds less than ${FILES.summary} was computed from. The folder was probably ` +
        'copied in part. Copy it again, or repeat the run.',
    );
  }
  return {
    path,
    itemsOf: (workload) => (isOwn ? manifest.workloads.find(({ name }) => name === workload)?.items : undefined),
    digest: isOwn ? { ...digest, machine: manifest.machine, versions: manifest.versions } : digest,
    async readLogs() {
      if (!isOwn || !holds(FILES.calls)) return null;
      const run = await readRun(folder);
      return digest.cells.every(({ calls }, index) => run.cells[index]?.calls.length === calls) ? run : null;
    },
  };
}
