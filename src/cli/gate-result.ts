import { join } from 'node:path';
import type { Digest } from '../analysis/compare/digest.js';
import type { StoredRun } from '../analysis/compare/read.js';
import { familyTimesOf } from '../analysis/gate/families.js';
import { type GateResult, judge } from '../analysis/gate/gate.js';
import { needsFamilyTimes } from '../analysis/gate/limits.js';
import type { Gate } from '../analysis/gate/rules.js';
import { markdownGate, terminalGate } from '../report/gate.js';
import { junitGate } from '../report/junit.js';
import { toJson, writeWhole } from '../store/folder.js';
import { EXIT } from './exit-codes.js';

export const GATE_FORMATS = { table: terminalGate, json: toJson, junit: junitGate, markdown: markdownGate };
const GATE_FILES = { 'gate.json': toJson, 'gate.md': markdownGate, 'junit.xml': junitGate };

export const GATE_EXITS: Record<GateResult['outcome'], number> = {
  pass: EXIT.done,
  fail: EXIT.gateFailed,
  'not-valid': EXIT.notMeasured,
  inconclusive: EXIT.inconclusive,
};

/** Reads the call log only for a rule that needs it. */
export async function judgeStored(gate: Gate, run: StoredRun, stored: Digest | undefined): Promise<GateResult> {
  const logs = gate.rules.some(needsFamilyTimes) ? await run.readLogs() : null;
  return judge(gate, { run: run.digest, stored, familyTimes: logs ? familyTimesOf(logs) : undefined });
}

export function writeGateFiles(folder: string, result: GateResult): void {
  for (const [name, render] of Object.entries(GATE_FILES)) writeWhole(join(folder, name), render(result));
}
