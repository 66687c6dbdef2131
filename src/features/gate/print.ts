import { toJson } from '../../base/json.js';
import { EXIT } from '../../command/define.js';
import { printResult } from '../../command/result.js';
import type { Features } from '../../product/feature.js';
import type { RunResult } from '../../product/measuring.js';
import type { GateResult } from './gate.js';
import { junitGate } from './junit.js';
import { markdownGate, terminalGate } from './tables.js';

export const GATE_FORMATS = { table: terminalGate, json: toJson, junit: junitGate, markdown: markdownGate };

export const GATE_EXITS: Record<GateResult['outcome'], number> = {
  pass: EXIT.done,
  fail: EXIT.gateFailed,
  'not-valid': EXIT.notMeasured,
  inconclusive: EXIT.inconclusive,
};

/** Prints a run and then its gate, and returns the exit code. */
export function printGatedRun(
  { folder, summary, interrupted }: RunResult,
  gate: GateResult,
  json: boolean | undefined,
  features: Features,
): number {
  if (!json) printResult({ folder, summary }, false, features);
  // The run's own warnings have just been printed.
  const warnings = gate.warnings.slice(0, gate.warnings.length - summary.warnings.length);
  process.stdout.write(json ? toJson({ ...summary, gate }) : terminalGate({ ...gate, warnings }));
  return interrupted ? EXIT.interrupted : GATE_EXITS[gate.outcome];
}
