import { count } from '../base/format.js';
import { distinctWarnings, type Warning } from '../base/warnings.js';
import { type CapacityFigures, capacityFigures } from '../features/capacity/figures.js';
import { capacityWarnings } from '../features/capacity/warnings.js';
import { type FaultFigures, faultFigures } from '../features/faults/figures.js';
import { faultWarnings } from '../features/faults/warnings.js';
import { shardWarnings } from '../features/shards/warnings.js';
import { endEvent, turnEndEvent, warningEvent } from '../store/events.js';
import { type ArmRecord, FORMAT_VERSION, type Manifest } from '../store/manifest.js';
import { eventsOf, type Run } from '../store/run.js';
import {
  accuracyFigures,
  accuracyWarnings,
  type RunAccuracy,
  runAccuracyFigures,
  type ScoreSheet,
} from './accuracy/figures.js';
import { type CoreFigures, coreFigures } from './cell.js';
import { cellWarnings } from './cell-warnings.js';
import { replaySpeedup } from './replay-speedup.js';
import { sameVerdictWarnings } from './same-verdict.js';
import { type ServingFigures, servingFigures, servingWarnings } from './serving/figures.js';

export type CellSummary = CoreFigures & ScoreSheet & ServingFigures & FaultFigures;

/** summary.json. */
export interface Summary
  extends RunAccuracy,
    CapacityFigures,
    Pick<Manifest, 'id' | 'name' | 'kind' | 'startedAt' | 'seed' | 'shard' | 'machine' | 'versions'> {
  formatVersion: number;
  /** False when the run was interrupted, killed or lost part of its log. */
  complete: boolean;
  endedAt: string | null;
  warnings: Warning[];
  arms: ArmRecord[];
  cells: CellSummary[];
  /** As in run.json, so that a summary alone can be compared with and gated against. */
  scenario: Manifest['scenario'];
}

/** A shard sends only its slice, and a search step may be stopped as soon as it is hopeless. */
function expectedCalls({ plannedCalls, calls, step }: CellSummary, { shard }: Manifest): number {
  if (step !== undefined) return calls;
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
export function summarise(run: Run): Summary {
  const { manifest } = run;
  const cells = run.cells.map((cell): CellSummary => {
    const core = coreFigures(cell, run);
    return {
      ...core,
      ...accuracyFigures(cell, run),
      ...servingFigures(cell, run, core.saturated),
      ...faultFigures(cell, run),
    };
  });
  const capacity = capacityFigures(run, cells);
  const end = eventsOf(run, endEvent).at(-1);
  const complete = end?.complete === true && cells.every((cell) => cell.calls >= expectedCalls(cell, manifest));
  // Under a fault, wrong verdicts and odd timings are the finding.
  const healthy = { ...run, cells: run.cells.filter(({ plan }) => (plan.fault ?? 'none') === 'none') };
  const warnings = [
    ...(complete ? [] : [incomplete(run, cells)]),
    ...shardWarnings(run),
    ...run.warnings,
    ...capacityWarnings(capacity),
    ...cells.filter(({ valid }) => !valid).flatMap(cellWarnings),
    ...faultWarnings(cells),
    ...sameVerdictWarnings(cells),
    ...accuracyWarnings(healthy),
    ...cells.filter(({ valid }) => valid).flatMap(cellWarnings),
    ...run.cells.flatMap((cell) => replaySpeedup(cell, run)),
    ...servingWarnings(healthy),
    ...eventsOf(run, warningEvent).map(({ type: _, ...warning }) => warning),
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
    ...capacity,
    ...runAccuracyFigures(run),
    scenario: manifest.scenario,
    machine: manifest.machine,
    versions: manifest.versions,
  };
}
