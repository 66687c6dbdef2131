import { createReadStream, existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileError, InputError } from '../base/errors.js';
import { plural } from '../base/format.js';
import { at, parseJson, stringAt } from '../base/json.js';
import type { Warning } from '../base/warnings.js';
import { type CallRecord, OUTCOMES, type StepRecord } from './call-record.js';
import { CallTable } from './call-table.js';
import { eventsOf, isEvent, type RunEvent } from './event.js';
import { redoEvent } from './events.js';
import { FILES } from './folder.js';
import { type CellPlan, FORMAT_VERSION, type Manifest } from './manifest.js';
import { damagedPlace } from './manifest-shape.js';
import type { CellData, Run } from './run.js';

/** A run as a caller names it: by its folder or one of its files, or by the result that made it. */
export type RunPath = string | { folder: string };

export function pathOf(run: RunPath): string {
  const path = typeof run === 'string' ? run : stringAt(run, 'folder');
  if (path === undefined) throw new InputError("name a run by its folder's path, or give the result of `run`.");
  return path;
}

/** A line of either log, as far as it tells which turn it is from. */
type TurnLine = { cell?: string; round?: unknown; attempt?: unknown };

/** The run folder that `path` is, or is one of the files of. */
export function runFolder(path: string): string {
  return (Object.values(FILES) as string[]).includes(basename(path)) ? dirname(path) : path;
}

/** Throws unless `stored` was written in a format that this release reads. */
export function assertFormat(stored: unknown, path: string): void {
  const version = at(stored, 'formatVersion');
  if (typeof version !== 'number') throw new InputError(`${path}: this is damaged, or was not written by railgauge.`);
  if (version > FORMAT_VERSION) {
    throw new InputError(
      `${path} has format version ${version}, and this release reads up to ${FORMAT_VERSION}; upgrade railgauge.`,
    );
  }
}

export function readManifest(folder: string): Manifest {
  const path = join(folder, FILES.manifest);
  if (!existsSync(path)) throw new InputError(`${folder} is not a run folder: there is no ${path}.`);
  let manifest: unknown;
  try {
    manifest = parseJson(readFileSync(path, 'utf8'));
  } catch (error) {
    throw fileError(path, error);
  }
  assertFormat(manifest, path);
  const missing = ['arms', 'workloads', 'cells', 'warnings'].find((key) => !Array.isArray(at(manifest, key)));
  if (missing) throw new InputError(`${path}: this is damaged; it has no list of ${missing}.`);
  const place = damagedPlace(manifest);
  if (place !== undefined)
    throw new InputError(`${path}: this is damaged, at ${place}. Copy the folder again, or repeat the run.`);
  return manifest as Manifest;
}

/** Yields the lines of a log in batches, without the empty ones. A missing log has none. */
export async function* linesOf(path: string): AsyncGenerator<string[]> {
  if (!existsSync(path)) return;
  let rest = '';
  for await (const chunk of createReadStream(path, 'utf8')) {
    const lines = (chunk as string).split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    yield lines.filter((line) => line.length > 1);
  }
  if (rest.trim() !== '') yield [rest];
}

const isTime = (value: unknown): boolean => typeof value === 'number' && value >= 0;
const isIndex = (value: unknown, limit: number): boolean =>
  Number.isInteger(value) && (value as number) >= 0 && (value as number) < limit;

const stepFits = (step: StepRecord | null, { mostSteps = 0 }: CellPlan): boolean =>
  step !== null && isIndex(step.step, mostSteps) && OUTCOMES.includes(step.outcome) && isTime(step.latencyMs);

function fits(call: CallRecord, plan: CellPlan): boolean {
  return (
    isIndex(call.seq, plan.calls) &&
    isIndex(call.round, plan.rounds) &&
    isIndex(call.pass, plan.passes) &&
    OUTCOMES.includes(call.outcome) &&
    isTime(call.dueMs) &&
    isTime(call.latencyMs) &&
    isTime(call.sendLagMs) &&
    isTime(call.waitMs) &&
    (call.steps === undefined || (Array.isArray(call.steps) && call.steps.every((step) => stepFits(step, plan))))
  );
}

export function damageWarnings(file: string, lines: number): Warning[] {
  if (lines === 0) return [];
  const message =
    `${lines} ${lines === 1 ? 'line' : 'lines'} of ${file} could not be used. A run that is killed or fills the disk ` +
    'leaves its last line cut short; any other was changed afterwards. The figures are from the whole lines.';
  return [{ code: 'damaged-log', message }];
}

/** The events that count, and a test for the lines of a round that was run again. */
async function readEvents(
  folder: string,
  manifest: Manifest,
): Promise<{ events: RunEvent[]; badEvents: number; isReplaced(line: TurnLine): boolean }> {
  const events: RunEvent[] = [];
  let badEvents = 0;
  for await (const lines of linesOf(join(folder, FILES.events))) {
    for (const event of lines.map(parseJson)) {
      if (isEvent(event)) events.push(event);
      else badEvents++;
    }
  }
  const groupOf = new Map(manifest.cells.map(({ id, group }) => [id, group]));
  const attempts = new Map(
    eventsOf({ events }, redoEvent).map((redo) => [`${redo.round} ${redo.group}`, redo.attempt]),
  );
  const isReplaced = ({ cell, round, attempt }: TurnLine): boolean =>
    cell !== undefined &&
    round !== undefined &&
    (attempt ?? 0) !== (attempts.size === 0 ? 0 : (attempts.get(`${round} ${groupOf.get(cell)}`) ?? 0));
  return { events: events.filter((event) => !isReplaced(event)), badEvents, isReplaced };
}

/**
 * The calls that a run's figures rest on, one at a time and in the order of the log. A line that is damaged ends it
 * with an InputError, after every whole line has been given.
 */
export async function* readCalls(run: RunPath): AsyncGenerator<CallRecord> {
  const folder = runFolder(pathOf(run));
  const manifest = readManifest(folder);
  const path = join(folder, FILES.calls);
  if (!existsSync(path)) throw new InputError(`${folder} has no ${FILES.calls}.`);
  const { isReplaced } = await readEvents(folder, manifest);
  const plans = new Map(manifest.cells.map((plan) => [plan.id, plan]));
  let badCalls = 0;
  for await (const lines of linesOf(path)) {
    for (const line of lines) {
      const call = parseJson(line) as CallRecord | undefined;
      const plan = call && plans.get(call.cell);
      if (!call || !plan || !fits(call, plan)) badCalls++;
      else if (!isReplaced(call)) yield call;
    }
  }
  if (badCalls > 0)
    throw new InputError(`${path}: ${plural(badCalls, 'line')} could not be used; the others were read.`);
}

/** Reads a run folder back. Whatever ended the run, every whole line counts. */
export async function readRun(path: string): Promise<Run> {
  const folder = runFolder(path);
  const manifest = readManifest(folder);
  const { events, badEvents, isReplaced } = await readEvents(folder, manifest);
  const itemIndexes = new Map(
    manifest.workloads.map(({ name, items }) => [name, new Map(items.map(({ id }, index) => [id, index]))]),
  );
  const cells = new Map<string, CellData>();
  for (const plan of manifest.cells) {
    const arm = manifest.arms.find(({ name }) => name === plan.arm);
    const workload = manifest.workloads.find(({ name }) => name === plan.workload);
    if (!arm || !workload)
      throw new InputError(`${join(folder, FILES.manifest)}: this is damaged, at the cell ${plan.id}.`);
    const ownEvents = events.filter((event) => event.cell === plan.id);
    cells.set(plan.id, { plan, arm, workload, calls: new CallTable(plan.calls), events: ownEvents });
  }

  let badCalls = 0;
  for await (const lines of linesOf(join(folder, FILES.calls))) {
    for (const line of lines) {
      const call = parseJson(line) as CallRecord | undefined;
      const cell = call && cells.get(call.cell);
      if (cell && isReplaced(call)) continue;
      const item = cell && itemIndexes.get(cell.plan.workload)?.get(call.item);
      if (call && cell && item !== undefined && fits(call, cell.plan) && !cell.calls.has(call.seq))
        cell.calls.put(call, item);
      else badCalls++;
    }
  }
  for (const cell of cells.values()) cell.calls.seal();

  const warnings = [...damageWarnings(FILES.calls, badCalls), ...damageWarnings(FILES.events, badEvents)];
  return { manifest, cells: [...cells.values()], events, warnings };
}
