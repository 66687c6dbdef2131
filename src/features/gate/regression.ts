import { InputError } from '../../base/errors.js';
import { didYouMean } from '../../base/nearest.js';
import { roundMs } from '../../base/units.js';
import { decide } from '../../figures/decide.js';
import { addedKeyOf, percentileOf } from '../../figures/metrics.js';
import { differences, type Series, seriesOf } from '../../figures/stored/contrast.js';
import type { CellDigest, Digest } from '../../figures/stored/digest.js';
import { type Condition, closestTo, SAME_LOAD } from '../../figures/stored/match.js';
import type { LatencyMetric } from '../../scenario/metrics.js';
import { type CheckOrSkip, newCheck, type RuleHead, type Shortfall, skip } from './check.js';
import type { Tolerance } from './keys.js';
import { IS_BASELINE, NO_STREAM } from './limits.js';
import { tooWide, unbounded } from './shortfall.js';

export interface Regression extends RuleHead {
  metric: LatencyMetric;
  tolerance: Tolerance;
}

/** What a run must not be slower than: a stored run, one of its arms, or an arm of the run itself. */
export interface Reference {
  run: Digest;
  isStored: boolean;
  arm: string | undefined;
}

const armsOf = (cells: readonly CellDigest[]): string[] => [...new Set(cells.map(({ arm }) => arm))];
const guardArmsOf = ({ cells }: Digest): string[] => armsOf(cells.filter(({ addedMs }) => addedMs !== null));

/** The arm asked for, or the cell's namesake; the only guardrail of each run needs no common name. */
function referenceArm(cell: CellDigest, run: Digest, reference: Reference): string {
  const known = armsOf(reference.run.cells);
  const wanted = reference.arm ?? cell.arm;
  if (known.includes(wanted)) return wanted;
  const [only, ...others] = guardArmsOf(reference.run);
  if (reference.arm === undefined && only !== undefined && others.length === 0 && guardArmsOf(run).length === 1)
    return only;
  const fix =
    reference.arm === undefined ? 'Narrow the gate with --arm, or store a new baseline.' : didYouMean(wanted, known);
  throw new InputError(`the ${reference.isStored ? 'stored ' : ''}run has no arm "${wanted}". ${fix}`);
}

/** A lower cap or a colder cache in a stored run would hide a slowdown. Arms of one run may differ in cache by design. */
function counterpartOf(cell: CellDigest, run: Digest, reference: Reference): CellDigest {
  const arm = referenceArm(cell, run, reference);
  const conditions: readonly Condition[] = reference.isStored ? [...SAME_LOAD, 'caps', 'cache modes'] : SAME_LOAD;
  const candidates = reference.run.cells.filter((candidate) => candidate.arm === arm);
  const { closest, broken } = closestTo(cell, candidates, conditions) ?? { closest: cell, broken: [] };
  // A whole call that holds a model's time is no reference for what a gateway adds to it.
  const [adds, otherAdds] = [cell.baseline !== null, closest.baseline !== null];
  const wrapsIt = !reference.isStored && cell.baseline === arm;
  if (!wrapsIt && adds !== otherAdds && (reference.isStored || closest.addedMs === null)) {
    broken.push('added latencies are not alike, since only one has a baseline');
  }
  if (broken.length === 0) return closest;
  throw new InputError(
    `${cell.id} cannot be held against ${closest.id}: their ${broken.join(', ')}. ` +
      'Measure both alike, or narrow the gate with --arm or --workload.',
  );
}

export function regressionCheck(rule: Regression, cell: CellDigest, run: Digest, reference: Reference): CheckOrSkip {
  if (!reference.isStored && cell.arm === reference.arm) return skip(rule, cell, 'it is the reference');
  if (cell.addedMs === null) return skip(rule, cell, IS_BASELINE);
  const other = counterpartOf(cell, run, reference);
  const [name, key] = [percentileOf(rule.metric), addedKeyOf(rule.metric)];
  const wrapsIt = !reference.isStored && cell.baseline === other.arm;
  const wholeKey = key === 'addedMs' ? 'latencyMs' : 'firstTokenMs';
  const own = seriesOf(cell, key);
  const base = seriesOf(other, wrapsIt || other.addedMs === null ? wholeKey : key);
  if (!own || !base) return newCheck(rule, cell, { decision: 'inconclusive', reason: NO_STREAM });

  // What an arm adds to its own baseline is already the difference, without the calls that it blocked.
  const estimate = wrapsIt ? own.estimates[name] : differences(base, own)[name];
  const valueMs = base.estimates[name].value;
  const limit = roundMs(Math.max(rule.tolerance.share * (valueMs ?? 0), rule.tolerance.ms));
  const decision = decide(estimate, 'max', limit);
  const flawOf = ({ estimates }: Series, of: CellDigest): Partial<Shortfall> | null =>
    unbounded(estimates[name], name, of, of.addedCalls ?? of.calls);
  const why = (): Partial<Shortfall> => {
    const [ownFlaw, baseFlaw] = [flawOf(own, cell), flawOf(base, other)];
    if (baseFlaw && (!ownFlaw || (ownFlaw.waivable && !baseFlaw.waivable))) {
      return { ...baseFlaw, reason: `In the reference: ${baseFlaw.reason}` };
    }
    const shortfall = ownFlaw ?? tooWide(estimate, limit, cell);
    const needsBoth = reference.isStored && shortfall.moreRounds;
    return needsBoth ? { ...shortfall, reason: `${shortfall.reason} The stored run needs as many.` } : shortfall;
  };
  const found = {
    decision,
    estimate,
    bound: 'max',
    limit,
    unit: 'ms',
    reference: { cell: other.id, valueMs },
  } as const;
  return newCheck(rule, cell, { ...found, ...(decision === 'inconclusive' && why()) });
}
