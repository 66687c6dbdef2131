import { type Experiment, measureInto } from '../engine/experiment.js';
import type { SessionOptions } from '../engine/session.js';
import type { Summary } from '../figures/summary.js';
import { type LoadedScenario, parseScenario, readScenario } from '../scenario/read.js';
import type { ScenarioInput } from '../scenario/schema.js';
import { type Features, scenarioKeys } from './feature.js';

export interface RunResult {
  folder: string;
  summary: Summary;
  /** Whether the caller's signal ended it early. */
  interrupted: boolean;
}

/** The options of every verb that measures. */
export type MeasureOptions = Pick<SessionOptions, 'out' | 'includeText' | 'maxTimeMs' | 'signal' | 'progress'>;

/** A scenario as the library takes it: a file's path, or the same keys as data. */
export type ScenarioSource = string | ScenarioInput;

export async function loadScenario(features: Features, source: ScenarioSource): Promise<LoadedScenario> {
  const keys = scenarioKeys(features);
  return typeof source === 'string' ? readScenario(source, { keys }) : parseScenario(source, { keys });
}

/** Computes a folder's reports from its logs. */
export async function reportOn(features: Features, folder: string, signal?: AbortSignal): Promise<RunResult> {
  // Loaded only now, to keep the start of a run short.
  const summary = await (await import('../render/write.js')).rebuildReports(folder, features);
  return { folder, summary, interrupted: !summary.complete && signal?.aborted === true };
}

/** Takes an experiment from its scenario to its reports. Every figure is computed from the logs, read back. */
export async function runExperiment(
  features: Features,
  loaded: LoadedScenario,
  options: SessionOptions,
  experiment: Experiment,
): Promise<RunResult> {
  return reportOn(features, await measureInto(features, loaded, options, experiment), options.signal);
}
