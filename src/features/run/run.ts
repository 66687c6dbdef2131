import { InputError } from '../../base/errors.js';
import { measureScenario, planScenario, type ScenarioRunOptions } from '../../engine/scenario-run.js';
import type { SessionOptions } from '../../engine/session.js';
import type { Features } from '../../product/feature.js';
import {
  loadScenario,
  type MeasureOptions,
  type RunResult,
  runExperiment,
  type ScenarioSource,
} from '../../product/measuring.js';
import type { LoadedScenario } from '../../scenario/read.js';
import { type GateInput, type GateResult, gatedRun } from '../gate/index.js';
import { withClosedLoop } from './closed-loop.js';

export interface RunOptions extends MeasureOptions {
  /** Repeats each cell with autocannon, for contrast. */
  closedLoop?: boolean;
  /** Holds the run to the scenario's gate block, and to any rules given here. */
  gate?: boolean | GateInput;
  /** With `gate` and `maxTimeMs`: adds rounds until the gate is decided. */
  untilDecided?: boolean;
}

/** Measures every cell of a scenario in this process, and writes the run folder. */
export function runScenario(
  features: Features,
  loaded: LoadedScenario,
  options: ScenarioRunOptions,
): Promise<RunResult> {
  return runExperiment(features, loaded, options, (session) => {
    const groups = planScenario(session, options);
    return () => measureScenario(session, groups, options);
  });
}

/** Runs a scenario with its gate and its contrast. `measure` may spread it over several processes. */
export async function runAndGate(
  features: Features,
  loaded: LoadedScenario,
  {
    closedLoop,
    gate,
    untilDecided,
    isBrief,
    ...given
  }: RunOptions & Pick<SessionOptions, 'command'> & { isBrief?: boolean },
  measure = runScenario,
): Promise<RunResult & { gate?: GateResult }> {
  if (untilDecided && !gate)
    throw new InputError('--until-decided needs a gate. Pass --gate, or a limit such as --max p99=50ms.');
  if (untilDecided && closedLoop) throw new InputError('give --until-decided or --closed-loop, not both.');
  if (untilDecided && measure !== runScenario)
    throw new InputError('--until-decided runs in one process; remove --shard or --workers.');
  const gated = gate ? await gatedRun(features, loaded, gate === true ? {} : gate, isBrief) : undefined;
  const options = { ...given, ...gated?.options(untilDecided ? { maxTimeMs: given.maxTimeMs } : undefined) };
  const result = await measure(features, loaded, closedLoop ? withClosedLoop(options) : options);
  return gated ? { ...result, gate: await gated.conclude(result.folder) } : result;
}

/** Measures a scenario. */
export async function run(
  features: Features,
  scenario: ScenarioSource,
  options: RunOptions = {},
): Promise<RunResult & { gate?: GateResult }> {
  return runAndGate(features, await loadScenario(features, scenario), options);
}
