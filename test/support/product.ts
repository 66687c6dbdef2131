// The core's functions with every feature plugged in, as the command and the library call them.
import '../../src/features/list.js';
import * as gateFlags from '../../src/features/gate/flags.js';
import * as gate from '../../src/features/gate/index.js';
import * as gateRules from '../../src/features/gate/rules.js';
import * as digest from '../../src/figures/stored/digest.js';
import * as stored from '../../src/figures/stored/read.js';
import * as summary from '../../src/figures/summary.js';
import { scenarioKeys } from '../../src/product/feature.js';
import { allFeatures } from '../../src/product/registry.js';
import * as scenario from '../../src/scenario/read.js';
import type { Run } from '../../src/store/run.js';

export const FEATURES = await allFeatures();
const keys = scenarioKeys(FEATURES);
const extensions = gate.gateExtensions(FEATURES);

export const summarise = (run: Run) => summary.summarise(run, FEATURES);
export const digestSchema = digest.digestSchema(FEATURES);
export const readStored = (path: string) => stored.readStored(path, FEATURES);
export const parseScenario = (data: unknown, options?: scenario.ParseOptions) =>
  scenario.parseScenario(data, { keys, ...options });
export const readScenario = (file: string, environment?: Record<string, string>) =>
  scenario.readScenario(file, { keys, environment });
export const specOf = (flags: object) => gateFlags.specOf(flags, extensions);
export const gateOf = (block: gate.GateSpec, flags?: gate.GateSpec) => gateRules.gateOf(block, flags, extensions);
