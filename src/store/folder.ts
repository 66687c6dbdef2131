import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { codeOf, fileError, InputError } from '../base/errors.js';

export const FILES = {
  /** What was planned and on what: the scenario with its secrets masked, the arms, the items and the cells. */
  manifest: 'run.json',
  /** A line for each scored call, flushed twice a second. */
  calls: 'calls.jsonl',
  /** A line for each other thing that happened, such as a turn or a fault. */
  events: 'events.jsonl',
  /** Every figure. */
  summary: 'summary.json',
  /** The latencies, for HdrHistogram's tools. */
  histograms: 'latency.hlog',
  /** The tables, uncut, for pull requests and wikis. */
  markdown: 'report.md',
  /** The result, the score sheet and the charts, in one file that loads nothing. */
  html: 'report.html',
} as const;

/** Throws unless `folder` is new or empty. */
export function assertFree(folder: string): void {
  let entries: string[];
  try {
    entries = readdirSync(folder);
  } catch (error) {
    if (codeOf(error) === 'ENOENT' && folder !== '') return;
    throw codeOf(error) === 'ENOTDIR'
      ? new InputError(`${folder} is a file; --out needs a folder.`)
      : fileError(folder, error);
  }
  if (entries.length > 0) throw new InputError(`${folder} already holds files; give --out a new or empty folder.`);
}

/** Creates the folder for a result: `out`, or `reports/<name>-<time>`. */
export function createFolder(out: string | undefined, name: string, now = new Date()): string {
  const time = now.toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '-');
  const stem = join('reports', `${name.replace(/[^\p{L}\p{N}_-]+/gu, '-').slice(0, 60)}-${time}`);
  let folder = out ?? stem;
  for (let copy = 2; out === undefined && existsSync(folder); copy++) folder = `${stem}-${copy}`;
  assertFree(folder);
  try {
    // One level at a time: Node's recursive mkdir never returns under some virtual file systems.
    const missing: string[] = [];
    for (let path = folder; !existsSync(path) && path !== dirname(path); path = dirname(path)) missing.unshift(path);
    for (const path of missing) makeFolder(path);
  } catch (error) {
    throw fileError(folder, error);
  }
  return folder;
}

function makeFolder(path: string): void {
  try {
    mkdirSync(path);
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  }
}

/** Writes a file whole or not at all, so that a crash or a full disk leaves the one before. */
export function writeWhole(path: string, content: string): void {
  const partial = `${path}.${process.pid}.partial`;
  try {
    writeFileSync(partial, content);
    renameSync(partial, path);
  } finally {
    rmSync(partial, { force: true });
  }
}
