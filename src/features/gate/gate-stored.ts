import { join } from 'node:path';
import { toJson } from '../../base/json.js';
import { EXIT } from '../../command/define.js';
import type { Digest } from '../../figures/stored/digest.js';
import type { StoredRun } from '../../figures/stored/read.js';
import { writeWhole } from '../../store/folder.js';
import { familyTimesOf } from './families.js';
import { applyGate, type GateResult } from './gate.js';
import { junitGate } from './junit.js';
import { needsFamilyTimes } from './limits.js';
import type { Gate } from './rules.js';
import { markdownGate, terminalGate } from './tables.js';

export const GATE_FORMATS = { table: terminalGate, json: toJson, junit: junitGate, markdown: markdownGate };
const GATE_FILES = { 'gate.json': toJson, 'gate.md': markdownGate, 'junit.xml': junitGate };

export const GATE_EXITS: Record<GateResult['outcome'], number> = {
  pass: EXIT.done,
  fail: EXIT.gateFailed,
  'not-valid': EXIT.notMeasured,
  inconclusive: EXIT.inconclusive,
};

/** Reads the call log only for a rule that needs it. */
export async function gateStored(gate: Gate, run: StoredRun, stored: Digest | undefined): Promise<GateResult> {
  const logs = gate.rules.some(needsFamilyTimes) ? await run.readLogs() : null;
  return applyGate(gate, { run: run.digest, stored, familyTimes: logs ? familyTimesOf(logs) : undefined });
}

export function writeGateFiles(folder: string, result: GateResult): void {
  for (const [name, render] of Object.entries(GATE_FILES)) writeWhole(join(folder, name), render(result));
}
