import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf, fileError, InputError, MeasurementError } from '../../base/errors.js';
import { toJson } from '../../base/json.js';
import { asBaseline, type Digest } from '../../figures/stored/digest.js';
import { readStored, type StoredRun } from '../../figures/stored/read.js';
import type { Features } from '../../product/feature.js';
import { loadScenario } from '../../product/measuring.js';
import { assertFree, createFolder, writeWhole } from '../../store/folder.js';
import { pathOf, type RunPath } from '../../store/read-run.js';
import { gateExtensions } from './extension.js';
import { familyTimesOf } from './families.js';
import { applyGate, type GateResult, problemsWith } from './gate.js';
import { junitGate } from './junit.js';
import { type GateInput, gateSchema } from './keys.js';
import { needsFamilyTimes } from './limits.js';
import { type Gate, gateOf } from './rules.js';
import { blockOf, checkedSpec, recordedBlock } from './spec.js';
import { markdownGate } from './tables.js';
import { withVerdicts } from './verdicts.js';

const GATE_FILES = { 'gate.json': toJson, 'gate.md': markdownGate, 'junit.xml': junitGate };

/** Reads the call log only for a rule that needs it. */
export async function gateStored(gate: Gate, run: StoredRun, stored: Digest | undefined): Promise<GateResult> {
  const logs = gate.rules.some(needsFamilyTimes) ? await run.readLogs() : null;
  const digest = gate.rules.some(({ kind }) => kind === 'regression') ? await withVerdicts(run) : run.digest;
  return applyGate(gate, {
    run: digest,
    stored,
    itemsOf: run.itemsOf,
    familyTimes: logs ? familyTimesOf(logs) : undefined,
  });
}

export function writeGateFiles(folder: string, result: GateResult): void {
  for (const [name, render] of Object.entries(GATE_FILES)) writeWhole(join(folder, name), render(result));
}

export interface GateOptions extends GateInput {
  /** Takes the gate block from this file, and not from the run. */
  scenario?: string;
  /** Ignores the gate block, so that only the rules given here count. */
  flagsOnly?: boolean;
  /** A new or empty folder for gate.json, gate.md and junit.xml. */
  out?: string;
}

export async function readReference(features: Features, { against }: Gate): Promise<Digest | undefined> {
  return against === undefined ? undefined : withVerdicts(await readStored(against, features));
}

/** Holds a stored run to its gate block, with the rules in `options` over it. A gate that fails is a result too. */
export async function gate(features: Features, path: RunPath, options: GateOptions = {}): Promise<GateResult> {
  const { scenario, flagsOnly, out, ...given } = options;
  const extensions = gateExtensions(features);
  const spec = checkedSpec(gateSchema(extensions), given, (key) => key);
  if (out !== undefined) assertFree(out);
  const run = await readStored(pathOf(path), features);
  const block =
    scenario === undefined
      ? recordedBlock(flagsOnly ? {} : run.digest.scenario, extensions)
      : blockOf(await loadScenario(features, scenario));
  const rules = gateOf(block, spec, extensions);
  const result = await gateStored(rules, run, await readReference(features, rules));
  if (out !== undefined) writeGateFiles(createFolder(out, 'gate'), result);
  return result;
}

export function saveBaseline(run: Digest, file: string): void {
  const problems = problemsWith(run, 'The run');
  if (problems.length > 0) throw new MeasurementError(problems.join('\n'));
  try {
    writeFileSync(file, toJson(asBaseline(run)), { flag: 'wx' });
  } catch (error) {
    throw codeOf(error) === 'EEXIST' ? new InputError(`${file} exists; remove it first.`) : fileError(file, error);
  }
}
