import { MeasurementError } from '../../base/errors.js';
import { percent } from '../../base/format.js';
import { toJson } from '../../base/json.js';
import { EXIT } from '../../command/define.js';
import { printResult } from '../../command/result.js';
import type { RunResult } from '../../engine/experiment.js';
import type { RunOptions } from '../../engine/scenario-run.js';
import { readStored } from '../../figures/stored/read.js';
import type { LoadedScenario } from '../../scenario/read.js';
import { blockOf, DEFAULT_REDOS, type RuleFlags, specOf } from './flags.js';
import { problemsWith } from './gate.js';
import { GATE_EXITS, gateStored, writeGateFiles } from './gate-stored.js';
import { unreachableChecks } from './preview.js';
import { gateOf } from './rules.js';
import { subjectOf, terminalGate } from './tables.js';

export interface GatedRun {
  /** For `runScenario`: the rules are tried on the plan before any call is made. */
  options: Pick<RunOptions, 'redo' | 'review'>;
  /** Prints the run and its gate, adds the gate's files to the run folder, and resolves to the exit code. */
  conclude(result: RunResult, json: boolean | undefined): Promise<number>;
}

export async function gatedRun(flags: RuleFlags, loaded: LoadedScenario): Promise<GatedRun> {
  const gate = gateOf(blockOf(loaded), specOf(flags));
  const stored = gate.against === undefined ? undefined : (await readStored(gate.against)).digest;
  const problems = stored ? problemsWith(stored, 'The stored run') : [];
  if (problems.length > 0) throw new MeasurementError(problems.join('\n'));

  const review: RunOptions['review'] = (groups, { manifest, targets, progress }) => {
    const arms = targets.map((target) => target.record(String));
    const cells = groups.flatMap((group) => group.cells.map(({ plan }) => plan));
    for (const check of unreachableChecks(gate, { ...manifest, arms, cells }, stored)) {
      const edge = check.bound === 'max' ? check.estimate?.high : check.estimate?.low;
      const best = check.unit === 'fraction' ? ` Even a flawless run still allows ${percent(edge)}.` : '';
      progress.note(`${check.rule} cannot be shown in ${subjectOf(check)}.${best} ${check.reason ?? ''}`);
    }
  };
  return {
    options: { redo: gate.redo ?? DEFAULT_REDOS, review },
    async conclude({ folder, summary, interrupted }, json) {
      if (!json) printResult({ folder, summary }, false);
      const result = await gateStored(gate, await readStored(folder), stored);
      writeGateFiles(folder, result);
      // The run's own warnings have just been printed.
      const warnings = result.warnings.slice(0, result.warnings.length - summary.warnings.length);
      process.stdout.write(json ? toJson({ ...summary, gate: result }) : terminalGate({ ...result, warnings }));
      return interrupted ? EXIT.interrupted : GATE_EXITS[result.outcome];
    },
  };
}
