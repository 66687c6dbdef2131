import { MeasurementError } from '../../base/errors.js';
import { percent, plural } from '../../base/format.js';
import { listed, sentences } from '../../base/words.js';
import type { ScenarioRunOptions } from '../../engine/scenario-run.js';
import { readStored } from '../../figures/stored/read.js';
import { summarise } from '../../figures/summary.js';
import type { Features } from '../../product/feature.js';
import type { LoadedScenario } from '../../scenario/read.js';
import { readRun } from '../../store/read-run.js';
import type { Check } from './check.js';
import { gateExtensions } from './extension.js';
import { type GateResult, problemsWith } from './gate.js';
import { gateStored, readReference, writeGateFiles } from './gate-stored.js';
import { DEFAULT_REDOS, type GateInput, gateSchema } from './keys.js';
import { unreachableChecks } from './preview.js';
import { gateOf } from './rules.js';
import { blockOf, checkedSpec } from './spec.js';
import { subjectOf } from './tables.js';
import { untilDecided } from './until-decided.js';

export interface GatedRun {
  /** The rules are tried on the plan before any call is made. With `until`, the run goes on until they are decided. */
  options(
    until?: Pick<ScenarioRunOptions, 'maxTimeMs'>,
  ): Pick<ScenarioRunOptions, 'redo' | 'review' | 'resize' | 'sequel'>;
  /** Gates the finished run, and adds the gate's files to its folder. */
  conclude(folder: string): Promise<GateResult>;
}

function unreachableText(check: Check): string {
  const edge = check.bound === 'max' ? check.estimate?.high : check.estimate?.low;
  const best = check.unit === 'fraction' && edge != null && `Even a flawless run still allows ${percent(edge)}.`;
  return sentences(`${check.rule} cannot be shown in ${subjectOf(check)}.`, best, check.reason ?? false);
}

/** One note for them all, which spells out the first. */
function unreachableBrief([first, ...others]: readonly Check[]): string[] {
  const rules = listed([...new Set(others.map(({ rule }) => rule))]);
  const likewise = others.length > 0 && `Likewise ${plural(others.length, 'more check')} of ${rules}.`;
  return first ? [sentences(unreachableText(first), likewise)] : [];
}

/** The scenario's gate block, with `given` over it, for a run that has yet to be made. */
export async function gatedRun(
  features: Features,
  loaded: LoadedScenario,
  given: GateInput,
  isBrief = false,
): Promise<GatedRun> {
  const extensions = gateExtensions(features);
  const gate = gateOf(
    blockOf(loaded),
    checkedSpec(gateSchema(extensions), given, (key) => key),
    extensions,
  );
  const stored = await readReference(features, gate);
  const problems = stored ? problemsWith(stored, 'The stored run') : [];
  if (problems.length > 0) throw new MeasurementError(problems.join('\n'));

  const review =
    (addsRounds: boolean): ScenarioRunOptions['review'] =>
    (groups, { recording: { manifest }, targets, progress }) => {
      const arms = targets.map((target) => target.record(String));
      const cells = groups.flatMap((group) => group.cells.map(({ plan }) => plan));
      const checks = unreachableChecks(gate, { ...manifest, arms, cells }, stored, extensions).filter(
        ({ moreRounds }) => !(addsRounds && moreRounds),
      );
      for (const text of isBrief ? unreachableBrief(checks) : checks.map(unreachableText)) progress.note(text);
    };
  const gateSoFar = async (folder: string): Promise<GateResult> => {
    const run = await readStored(folder, features);
    return gateStored(gate, { ...run, digest: { ...run.digest, complete: true } }, stored);
  };
  const redo = gate.redo ?? DEFAULT_REDOS;
  return {
    options: (until) => ({
      redo,
      review: review(until !== undefined),
      ...(until && untilDecided(gateSoFar, until.maxTimeMs, redo)),
    }),
    async conclude(folder) {
      const result = await gateStored(gate, await readStored(folder, features), stored);
      writeGateFiles(folder, result);
      // The page opens with the result, which was not known when it was first written.
      const run = await readRun(folder);
      const { writeRunPage } = await import('../../render/write.js');
      await writeRunPage(folder, { run, summary: summarise(run, features), folder }, features);
      return result;
    },
  };
}
