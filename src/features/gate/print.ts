import { EXIT } from '../../command/define.js';
import type { PrintFlags } from '../../command/flags.js';
import { print, runPrintout } from '../../command/result.js';
import type { Features } from '../../product/feature.js';
import type { RunResult } from '../../product/measuring.js';
import { runAnswer } from '../../render/terminal-answer.js';
import { gateBrief, gatedRunBrief } from './brief.js';
import type { GateResult } from './gate.js';
import { junitGate } from './junit.js';
import { markdownGate, terminalGate } from './tables.js';

export const GATE_FORMATS = ['table', 'json', 'junit', 'markdown'] as const;

export const GATE_EXITS: Record<GateResult['outcome'], number> = {
  pass: EXIT.done,
  fail: EXIT.gateFailed,
  'not-valid': EXIT.notMeasured,
  inconclusive: EXIT.inconclusive,
};

export function printGate(result: GateResult, format: (typeof GATE_FORMATS)[number], verbose?: boolean): void {
  if (format === 'junit') process.stdout.write(junitGate(result));
  else if (format === 'markdown') process.stdout.write(markdownGate(result));
  else {
    const printout = { data: result, brief: () => gateBrief(result), whole: () => terminalGate(result) };
    print(printout, { json: format === 'json', verbose });
  }
}

/** Prints a run and then its gate, and returns the exit code. */
export function printGatedRun(result: RunResult, gate: GateResult, flags: PrintFlags, features: Features): number {
  const { summary, interrupted } = result;
  const run = runPrintout(result, features);
  // The gate's warnings end with those of the run.
  const warnings = gate.warnings.slice(0, gate.warnings.length - summary.warnings.length);
  const gatedCells = summary.cells.filter(
    ({ arm }) => gate.checks.length === 0 || gate.checks.some((check) => check.arm === arm),
  );
  print(
    {
      data: { ...summary, gate },
      brief: () => gatedRunBrief(run.brief(), gate, runAnswer({ ...summary, cells: gatedCells }, features)),
      whole: () => `${run.whole()}\n\n${terminalGate({ ...gate, warnings })}`,
      signpost: flags.json ? undefined : run.signpost,
    },
    flags,
  );
  return interrupted ? EXIT.interrupted : GATE_EXITS[gate.outcome];
}
