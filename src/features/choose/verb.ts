import { dirname } from 'node:path';
import { InputError } from '../../base/errors.js';
import { statedTraffic, type TrafficOptions, trafficOf } from '../../figures/accuracy/traffic.js';
import { readStored } from '../../figures/stored/read.js';
import { summarise } from '../../figures/summary.js';
import type { Features } from '../../product/feature.js';
import { openingsOf } from '../../render/opening.js';
import { writeSheet } from '../../render/sheet.js';
import { writeRunPage } from '../../render/write.js';
import { assertFree } from '../../store/folder.js';
import { pathOf, type RunPath } from '../../store/read-run.js';
import { checkedSpec, type GateInput, gateExtensions, gateSchema } from '../gate/index.js';
import { budgetOf } from './budget.js';
import { type ChoiceResult, choiceOf } from './choice.js';
import { choiceOpening } from './opening.js';
import { choiceSheet } from './tables.js';

export interface ChooseOptions extends Pick<GateInput, 'max' | 'min' | 'rules'>, TrafficOptions {
  /** Only these are candidates, or only these count. A RAG workload stands for all its lengths. */
  arm?: string | readonly string[];
  workload?: string | readonly string[];
  /** A new or empty folder for choice.json, choice.md and report.html. */
  out?: string;
}

/** Holds every arm of a run to a budget, at its own threshold and at the best one, and recommends one. */
export async function choose(features: Features, path: RunPath, options: ChooseOptions = {}): Promise<ChoiceResult> {
  const { arm = [], workload = [], attackShare, perDay, out, ...limits } = options;
  const extensions = gateExtensions(features);
  const { max, min, rules, ...rest } = checkedSpec(gateSchema(extensions), limits, (key) => key);
  const [stray] = Object.keys(rest);
  if (stray !== undefined) throw new InputError(`${stray} is for a gate. A budget has only max, min and rules.`);
  if (out !== undefined) assertFree(out);
  const { digest, readLogs } = await readStored(pathOf(path), features);
  const run = await readLogs();
  if (!run)
    throw new InputError(`choose needs the run's folder with its whole call log, and ${pathOf(path)} is not that.`);
  const budget = budgetOf({ max, min, rules }, digest.scenario, extensions);
  if (!budget)
    throw new InputError(
      'there is no budget. Give one, such as --max p95=300ms --max fpr=1%, or add slo to the scenario.',
    );
  const traffic = statedTraffic({ attackShare, perDay }, trafficOf(digest.scenario));
  const result = choiceOf(run, digest, { budget, traffic, arms: [arm].flat(), workloads: [workload].flat() }, features);
  if (out === undefined) return result;
  const folder = dirname(writeSheet(result, choiceSheet(result), out));
  // The page is of this budget and this traffic, whatever the run was held to before.
  const stated = traffic && { attackShare: `${100 * traffic.attackShare}%`, perDay: traffic.perDay ?? undefined };
  const { scenario } = run.manifest;
  const atTraffic = { ...run, manifest: { ...run.manifest, scenario: { ...scenario, traffic: stated ?? undefined } } };
  const summary = summarise(atTraffic, features);
  const others = await openingsOf({ run, summary: { ...summary, scenario: {} } }, features);
  const premises = others.filter(({ kind }) => kind === 'premise');
  await writeRunPage(folder, { run, summary }, features, [choiceOpening(result, run, traffic), ...premises]);
  return result;
}
