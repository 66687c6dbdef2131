import { InputError } from '../../base/errors.js';
import { didYouMean } from '../../base/nearest.js';
import type { Warning } from '../../base/warnings.js';
import { isSlice, unsliced } from '../../corpus/slice-name.js';
import type { CellDigest, Digest } from '../../figures/stored/digest.js';
import { type Condition, closestTo, SAME_LOAD } from '../../figures/stored/match.js';
import { rulesOf } from '../../store/purpose.js';
import { type Check, newCheck, type RuleHead } from './check.js';
import { isWithin } from './scope.js';

/** What a run must not be worse than: a stored run, one of its arms, or an arm of the run itself. */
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
export function counterpartOf(cell: CellDigest, run: Digest, reference: Reference): CellDigest {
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

const hasItemsOf = ({ cells }: Digest, cell: CellDigest): boolean =>
  cells.some(({ sampleSha256 }) => sampleSha256 === cell.sampleSha256);

/** For a cell whose items the stored run lacks: the same cell at a version of its corpus that the stored run has. */
function storedVersionOf(cell: CellDigest, run: Digest, stored: Digest): CellDigest | undefined {
  if (hasItemsOf(stored, cell)) return undefined;
  const keyOf = ({ arm, workload, rate, pace, fault }: CellDigest): string =>
    JSON.stringify([arm, unsliced(workload), pace ?? rate, fault]);
  return run.cells.findLast((other) => keyOf(other) === keyOf(cell) && hasItemsOf(stored, other));
}

/** Why a cell is not held against the reference, if it is not. */
export function notCompared(cell: CellDigest, run: Digest, reference: Reference): string | undefined {
  if (!reference.isStored) return cell.arm === reference.arm ? 'it is the reference' : undefined;
  const other = storedVersionOf(cell, run, reference.run);
  return other && `the stored run has another version of its corpus, which is compared as ${other.workload}`;
}

export function grownCorpusWarnings(run: Digest, stored: Digest): Warning[] {
  const wholes = run.cells.filter(({ workload }) => !isSlice(workload));
  const slices = new Map(wholes.map((cell) => [cell.workload, storedVersionOf(cell, run, stored)?.workload]));
  return [...slices].flatMap(([workload, slice]) => {
    const message = `The corpus of ${workload} has grown since the stored run, so only its earlier items (${slice}) are compared. Limits hold for all the items. Store a new baseline to compare the new ones too.`;
    return slice ? { code: 'regression-slice', message } : [];
  });
}

/** A check for each cell of a stored run that the rule's scope covers, and that no cell of this run is held against. */
export function droppedChecks(rule: RuleHead, run: Digest, reference: Reference): Check[] {
  const isGuard = (cell: CellDigest): boolean => rulesOf(cell).healthy && cell.addedMs !== null;
  const own = run.cells.filter(
    (cell) => isGuard(cell) && isWithin(cell, rule.scope) && !notCompared(cell, run, reference),
  );
  const matched = new Set(own.map((cell) => counterpartOf(cell, run, reference)));
  const isNarrowed = (reference.arm ?? rule.scope.arm) !== undefined;
  const arms = new Set([...matched].map(({ arm }) => arm));
  const reason =
    'The stored run has this cell, and this run does not. Measure it, store a new baseline, ' +
    'or narrow the gate with --arm, --workload or --rate.';
  return (
    reference.run.cells
      .filter((cell) => rulesOf(cell).healthy && (isNarrowed ? arms.has(cell.arm) : isGuard(cell)))
      // A stored slice repeats items of its whole, which answers for it.
      .filter((cell) => !matched.has(cell) && !isSlice(cell.workload))
      .filter((cell) => isWithin(cell, { ...rule.scope, arm: undefined }))
      .map((cell) => newCheck(rule, cell, { decision: 'inconclusive', reason }))
  );
}
