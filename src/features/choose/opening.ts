import { InputError } from '../../base/errors.js';
import { groupBy } from '../../base/lists.js';
import { scoreSheet } from '../../figures/accuracy/sheet.js';
import { type Traffic, trafficOf } from '../../figures/accuracy/traffic.js';
import { digestSchema } from '../../figures/stored/digest.js';
import { cellAtThreshold } from '../../figures/what-if.js';
import type { Features } from '../../product/feature.js';
import type { Column, Occasion, Opening } from '../../render/opening.js';
import type { Run } from '../../store/run.js';
import { type Check, type GateSpec, gateExtensions, loadOpening } from '../gate/index.js';
import { budgetOf } from './budget.js';
import type { Candidate } from './candidate.js';
import { cautionOf } from './cautions.js';
import { type ChoiceResult, choiceOf } from './choice.js';
import { isSame } from './names.js';
import { setupOf } from './setup.js';
import { sidesOf } from './sides.js';
import { choiceSheet } from './tables.js';

const RULED_OUT_NAMED = 4;
const HELD_OUT =
  "The score sheet's columns “as measured” use all the items, so their rates can differ from those of the held-out items.";
const STANDINGS = { pass: 'within the budget', inconclusive: 'not yet known', fail: 'beyond the budget' } as const;

/** The choice first. A threshold has a column only where it is picked, or might bring its arm within the budget. */
function columnsOf({ candidates, choice, runnerUp }: ChoiceResult, run: Run, traffic: Traffic | null): Column[] {
  const ids = new Set(candidates.flatMap(({ cells }) => cells.map(({ cell }) => cell)));
  const cells = run.cells.filter(({ plan }) => ids.has(plan.id));
  const { seed } = run.manifest;
  const sides = sidesOf(cells, seed);
  const ratedAt = (arm: string, threshold: number): Column['rated'] =>
    new Map(
      cells
        .filter(({ plan }) => plan.arm === arm)
        .map((cell) => {
          const held = sides.holdout(cellAtThreshold(cell, threshold));
          const { accuracy, slices, atTraffic } = scoreSheet(held, { seed, traffic, onFailure: cell.arm.onFailure });
          return [cell.plan.id, { accuracy, slices, atTraffic }];
        }),
    );
  const rank = (one: Candidate): number => (isSame(one, choice) ? -1 : Object.keys(STANDINGS).indexOf(one.decision));
  const fitsAsMeasured = (arm: string): boolean =>
    candidates.some((one) => isSame(one, { arm, threshold: null }) && one.decision === 'pass');
  const matters = (one: Candidate): boolean =>
    isSame(one, choice) || isSame(one, runnerUp) || (one.decision !== 'fail' && !fitsAsMeasured(one.arm));
  return candidates
    .filter((one) => !one.estimated && (one.threshold === null || matters(one)))
    .sort((a, b) => rank(a) - rank(b))
    .map((one) => ({
      arm: one.arm,
      chosen: isSame(one, choice),
      remarks: [
        one.threshold === null ? 'as measured' : `at threshold ${one.threshold}`,
        isSame(one, choice) ? 'the choice' : STANDINGS[one.decision],
      ],
      breaks: one.breaks,
      rated: one.threshold === null ? undefined : ratedAt(one.arm, one.threshold),
    }));
}

/** Why each arm that no threshold saves is out. */
function ruledOut({ candidates }: ChoiceResult): string[] {
  return [...groupBy(candidates, ({ arm, estimated }) => (estimated ? undefined : arm))]
    .filter(([, own]) => own.every(({ decision }) => decision === 'fail'))
    .map(([arm, [measured]]) => `${arm} is beyond the budget. ${measured?.reasons[0] ?? ''}`)
    .slice(0, RULED_OUT_NAMED);
}

export function choiceOpening(result: ChoiceResult, run: Run, traffic: Traffic | null): Opening {
  const { choice, conclusion } = result;
  const claims = [...conclusion.slice(0, 1), ...cautionOf(result)];
  return {
    kind: 'advice',
    claims,
    details: [
      ...(choice && result.decision === 'pass' ? [setupOf(choice, run.manifest.scenario)] : []),
      ...conclusion.filter((sentence) => !claims.includes(sentence)),
      ...ruledOut(result),
      ...(result.decision === 'pass' && result.outlook.length > 0 ? [HELD_OUT] : []),
    ],
    adverse: result.decision !== 'pass' || claims.length > 1,
    tables: choiceSheet(result).tables,
    columns: columnsOf(result, run, traffic),
    percentile: result.percentile,
  };
}

/** The limits that a gate held the run to, which may have come from flags that the scenario does not have. */
function limitsOf(checks: readonly Check[], cellCount: number): GateSpec {
  const limits = checks.filter(({ kind, bound, limit }) => kind === 'limit' && bound !== null && limit !== null);
  const rules = [...groupBy(limits, ({ rule }) => rule).values()].flatMap((same) => {
    const isGeneral = same.length >= cellCount && same.every(({ family }) => family === null);
    return (isGeneral ? same.slice(0, 1) : same).map(({ arm, workload, rate, family, bound, metric, limit, unit }) => ({
      ...(!isGeneral && { arm, workload, rate, ...(family !== null && { family }) }),
      [String(bound)]: { [metric]: unit === 'ms' ? `${limit}ms` : `${Number((100 * (limit ?? 0)).toPrecision(12))}%` },
    }));
  });
  return { rules };
}

/** The recommendation under the run's `slo`, or else under the limits of its gate. */
export async function budgetOpening(occasion: Occasion, features: Features): Promise<Opening | undefined> {
  const { run, summary } = occasion;
  const guarded = summary.cells.filter(({ role, addedMs }) => role !== 'model' && addedMs !== null);
  if (summary.kind !== 'run' || summary.shard || !summary.complete || guarded.length === 0) return undefined;
  const gate = (await loadOpening()).storedGate(occasion);
  const checks = gate === null || gate === 'damaged' ? [] : gate.checks;
  try {
    const given = summary.scenario.slo ? {} : limitsOf(checks, guarded.length);
    const budget = budgetOf(given, summary.scenario, gateExtensions(features));
    if (!budget) return undefined;
    const traffic = trafficOf(summary.scenario);
    const digest = digestSchema(features).parse(summary);
    const result = choiceOf(run, digest, { budget, traffic, arms: [], workloads: [] }, features);
    const opening = choiceOpening(result, run, traffic);
    const broken = checks.find(({ arm, decision }) => arm === result.choice?.arm && decision === 'fail');
    const caution = broken ? [`As it was measured, ${broken.arm} fails the gate (${broken.rule}).`] : [];
    // Under the gate's own limits, the gate has said which arms are out.
    const said = summary.scenario.slo || checks.length === 0 ? [] : ruledOut(result);
    const details = opening.details?.filter((detail) => !said.includes(detail));
    return { ...opening, claims: [...opening.claims, ...caution], details };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { kind: 'premise', claims: [`Nothing is recommended, since the budget does not fit: ${error.message}`] };
  }
}
