import type { RunResult } from './engine/experiment.js';
import { type RunOptions as EngineOptions, runScenario } from './engine/scenario-run.js';
import { findCapacity, type CapacityOptions as SearchOptions } from './features/capacity/find.js';
import { type Summary, summarise } from './figures/summary.js';
import { type LoadedScenario, parseScenario, readScenario } from './scenario/read.js';
import type { ScenarioInput } from './scenario/schema.js';
import { readRun } from './store/read-run.js';

export { InputError, InterruptedError, MeasurementError } from './base/errors.js';
export type { Warning } from './base/warnings.js';
export type { RunResult } from './engine/experiment.js';
export type { LiveStatus, Progress } from './engine/progress.js';
export type { Capacity } from './features/capacity/figures.js';
export type { CellSummary, Summary } from './figures/summary.js';
export type { ScenarioInput } from './scenario/schema.js';
export type { Estimate, PercentileEstimate } from './stats/estimate.js';
export type { CallRecord } from './store/call-record.js';

export type RunOptions = Pick<
  EngineOptions,
  'out' | 'includeText' | 'closedLoop' | 'maxTimeMs' | 'signal' | 'progress'
>;

export type CapacityOptions = Omit<SearchOptions, 'command'>;

async function load(scenario: string | ScenarioInput): Promise<LoadedScenario> {
  return typeof scenario === 'string' ? readScenario(scenario) : parseScenario(scenario);
}

/**
 * Measures a scenario, given as a file's path or as data, and writes its run folder. The generator runs on the
 * calling thread, so other work there shows as send lag.
 */
export async function run(scenario: string | ScenarioInput, options: RunOptions = {}): Promise<RunResult> {
  return runScenario(await load(scenario), options);
}

/** Searches for the highest rate that meets the scenario's `slo`; the answers are in `summary.capacity`. */
export async function capacity(scenario: string | ScenarioInput, options: CapacityOptions = {}): Promise<RunResult> {
  return findCapacity(await load(scenario), options);
}

/** Computes a run folder's summary from its logs. It writes nothing. */
export async function summariseRun(folder: string): Promise<Summary> {
  return summarise(await readRun(folder));
}
