import type * as z from 'zod';
import { count } from '../base/format.js';
import { distinctWarnings, type Warning } from '../base/warnings.js';
import { type EventKind, eventsOf, unusableEvents } from '../store/event.js';
import { CORE_EVENTS, endEvent, turnEndEvent, warningEvent } from '../store/events.js';
import { FILES } from '../store/folder.js';
import { type ArmRecord, FORMAT_VERSION, type Manifest } from '../store/manifest.js';
import { rulesOf } from '../store/purpose.js';
import { damageWarnings } from '../store/read-run.js';
import type { CellData, Run } from '../store/run.js';
import {
  accuracyFigures,
  accuracyWarnings,
  type RunAccuracy,
  runAccuracyFigures,
  type ScoreSheet,
} from './accuracy/figures.js';
import { type CoreFigures, coreFigures } from './cell.js';
import { cellWarnings } from './cell-warnings.js';
import { type Objections, objectionsTo, objectionWarnings } from './objections.js';
import { replaySpeedup } from './replay-speedup.js';
import { sameVerdictWarnings } from './same-verdict.js';
import { type ServingFigures, servingFigures, servingWarnings } from './serving/figures.js';

/** The optional fields that features add to a cell, and to the summary. Each feature declares its own here. */
// biome-ignore lint/suspicious/noEmptyInterface: features extend it
export interface FeatureCellFigures {}
// biome-ignore lint/suspicious/noEmptyInterface: features extend it
export interface FeatureRunFigures {}

/** What a feature adds between the logs and the summary. All of it is pure. */
export interface FiguresExtension {
  /** The events that it writes. */
  events?: readonly EventKind[];
  cellFigures?(cell: CellData, run: Run): FeatureCellFigures;
  /** Has the last word on a cell: it may change the core's figures, or add a flaw or an objection. */
  amend?(figures: CellSummary, cell: CellData, run: Run): CellSummary;
  runFigures?(run: Run, cells: readonly CellSummary[]): FeatureRunFigures;
  warnings?(run: Run, figures: FeatureRunFigures & { cells: readonly CellSummary[] }): Warning[];
  /** The fields of its cell figures that a stored summary or a baseline keeps. */
  digestKeys?: z.ZodRawShape;
}

/** One arm under one workload and load: its settings, whether it can be trusted, and its figures. */
export type CellSummary = CoreFigures & ScoreSheet & ServingFigures & Objections & FeatureCellFigures;

/** Every figure of a run. `run`, `capacity`, `faults`, `demo`, `report` and `merge` print the same under `--json`. */
export interface Summary
  extends RunAccuracy,
    FeatureRunFigures,
    Pick<Manifest, 'id' | 'name' | 'kind' | 'startedAt' | 'seed' | 'shard' | 'machine' | 'versions'> {
  formatVersion: number;
  /** False when the run was interrupted, killed or lost part of its log. */
  complete: boolean;
  /** When the run ended, as an ISO time. */
  endedAt: string | null;
  warnings: Warning[];
  /** The arms, as they were set up. */
  arms: ArmRecord[];
  /** The figures of each cell. */
  cells: CellSummary[];
  /** As in run.json, so that a summary alone can be compared with and gated against. */
  scenario: Manifest['scenario'];
}

/** A shard sends only its slice. */
function expectedCalls(cell: CellSummary, { shard }: Manifest): number {
  const { plannedCalls, calls } = cell;
  if (rulesOf(cell).overloads || cell.skipped !== undefined) return calls;
  return shard ? Math.ceil((plannedCalls - shard.index) / shard.count) : plannedCalls;
}

function incomplete(run: Run, cells: readonly CellSummary[]): Warning {
  const calls = cells.reduce((sum, cell) => sum + cell.calls, 0);
  const planned = cells.reduce((sum, cell) => sum + expectedCalls(cell, run.manifest), 0);
  const abandoned = eventsOf(run, turnEndEvent).reduce((sum, turn) => sum + turn.abandoned, 0);
  const message =
    `Incomplete: the run ended early, or its log is cut short; it holds ${count(calls)} of ` +
    `${count(planned)} planned calls. Calls that were still out${abandoned > 0 ? `, ${abandoned} here,` : ''} ` +
    'are missing, and they are the slow ones, so the tail can read low. Run it again before deciding anything.';
  return { code: 'incomplete', message };
}

/** Every figure of a run, from its logs alone. */
export function summarise(run: Run, features: readonly FiguresExtension[]): Summary {
  const { manifest } = run;
  const cells = run.cells.map((cell): CellSummary => {
    const core = coreFigures(cell, run);
    const figures: CellSummary = {
      ...core,
      ...objectionsTo(cell, run, core),
      ...accuracyFigures(cell, run),
      ...servingFigures(cell, run, core.saturated),
      ...Object.assign({}, ...features.map((feature) => feature.cellFigures?.(cell, run))),
    };
    return features.reduce((sofar, feature) => feature.amend?.(sofar, cell, run) ?? sofar, figures);
  });
  const added: FeatureRunFigures = Object.assign({}, ...features.map((feature) => feature.runFigures?.(run, cells)));
  const kinds = [...CORE_EVENTS, ...features.flatMap(({ events = [] }) => events)];
  const end = eventsOf(run, endEvent).at(-1);
  const complete = end?.complete === true && cells.every((cell) => cell.calls >= expectedCalls(cell, manifest));

  const healthy = { ...run, cells: run.cells.filter(({ plan }) => rulesOf(plan).healthy) };
  const warnings = [
    ...(complete ? [] : [incomplete(run, cells)]),
    ...run.warnings,
    ...damageWarnings(FILES.events, unusableEvents(run.events, kinds)),
    ...features.flatMap((feature) => feature.warnings?.(run, { ...added, cells }) ?? []),
    ...cells.filter(({ valid }) => !valid).flatMap(cellWarnings),

    ...run.cells.flatMap((cell, at) => (cells[at] ? objectionWarnings(cell, run, cells[at]) : [])),
    ...sameVerdictWarnings(cells, run.manifest.warnings),
    ...accuracyWarnings(healthy),
    ...cells.filter(({ valid }) => valid).flatMap(cellWarnings),
    ...run.cells.flatMap((cell) => replaySpeedup(cell, run)),
    ...servingWarnings(healthy),
    ...eventsOf(run, warningEvent),
    ...manifest.warnings,
  ];
  return {
    formatVersion: FORMAT_VERSION,
    id: manifest.id,
    name: manifest.name,
    kind: manifest.kind,
    startedAt: manifest.startedAt,
    endedAt: end?.at ?? null,
    seed: manifest.seed,
    shard: manifest.shard,
    complete,
    warnings: distinctWarnings(warnings),
    arms: manifest.arms,
    cells,
    ...added,
    ...runAccuracyFigures(run),
    scenario: manifest.scenario,
    machine: manifest.machine,
    versions: manifest.versions,
  };
}
