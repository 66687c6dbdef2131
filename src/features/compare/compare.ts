import { basename, resolve } from 'node:path';
import { InputError } from '../../base/errors.js';
import { everyTwo, groupBy } from '../../base/lists.js';
import { didYouMean } from '../../base/nearest.js';
import { distinctWarnings, type Warning, type WarningCode } from '../../base/warnings.js';
import { type CellDigest, type Digest, defectsOf } from '../../figures/stored/digest.js';
import { closestTo, SAME_LOAD } from '../../figures/stored/match.js';
import { FORMAT_VERSION } from '../../store/manifest.js';
import { rulesOf } from '../../store/purpose.js';
import { runFolder } from '../../store/read-run.js';
import type { Run } from '../../store/run.js';
import type { GateExtension } from '../gate/index.js';
import { latenessWarnings } from './lateness.js';
import { comparePair, type LabelledSide, type Pair, skipsModel } from './pair.js';

export interface ComparedRun {
  path: string;
  digest: Digest;
  logs: Run | null;
}

/** What `compare --json` prints, and compare.json holds. */
export interface Comparison {
  formatVersion: number;
  /** The runs: the `path` that was given, and each one's `id`, `name`, `startedAt` and `warnings`. */
  runs: { path: string; id: string; name: string; startedAt: string; warnings: Warning[] }[];
  /** Every two cells that were compared. */
  pairs: Pair[];
  /** Each `cell` of `a` that no cell of `b` can be compared with, and the `reason`. */
  refused: { a: string; b: string; cell: string; reason: string }[];
  warnings: Warning[];
}

/** One arm of one run. */
interface Entrant {
  source: ComparedRun;
  arm: string;
  label: string;
  cells: CellDigest[];
}

const MAX_PAIRS_OF_ARMS = 1000;
/** A run's warnings that mean that its arms may not have done the same work. */
const UNEQUAL_WORK = ['prompt-tokens-differ', 'silent-truncation', 'cache-hit'];

/** The shortest names that tell the runs apart. */
function runLabels(runs: readonly ComparedRun[]): string[] {
  const paths = runs.map(({ path }) => path);
  const names = paths.map((path) => basename(resolve(runFolder(path)), '.json'));
  const distinct = [names, paths].find((labels) => new Set(labels).size === runs.length);
  return distinct ?? names.map((name, index) => `${name} #${index + 1}`);
}

function entrantsOf(runs: readonly ComparedRun[], only: readonly string[]): Entrant[] {
  const labels = runLabels(runs);
  const all = runs.flatMap((source, index) =>
    [...groupBy(source.digest.cells, (cell) => (rulesOf(cell).reported ? cell.arm : undefined))].map(
      ([arm, cells]) => ({
        source,
        arm,
        label: `${arm} (${labels[index]})`,
        cells,
      }),
    ),
  );
  const arms = all.map(({ arm }) => arm);
  const unknown = only.find((arm) => !arms.includes(arm));
  if (unknown !== undefined) throw new InputError(`--arm: there is no arm "${unknown}". ${didYouMean(unknown, arms)}`);
  return all
    .filter(({ arm }) => only.length === 0 || only.includes(arm))
    .map((entrant) =>
      arms.indexOf(entrant.arm) === arms.lastIndexOf(entrant.arm) ? { ...entrant, label: entrant.arm } : entrant,
    );
}

/** Across runs, an arm meets its namesake; arms without one meet each other. */
function meetAcrossRuns([a, b]: [Entrant, Entrant]): boolean {
  const hasNamesake = ({ arm }: Entrant, { source }: Entrant): boolean =>
    source.digest.cells.some((cell) => cell.arm === arm);
  return a.source !== b.source && (a.arm === b.arm || !(hasNamesake(a, b) || hasNamesake(b, a)));
}

function sideOf({ source, label }: Entrant, cell: CellDigest): LabelledSide {
  return { run: source.digest, cell, label, logged: source.logs?.cells.find(({ plan }) => plan.id === cell.id) };
}

/** For each cell of `a`, the cell of `b` that it pairs with, or why there is none. */
function partnersOf(a: Entrant, b: Entrant): [CellDigest, CellDigest | string][] {
  return a.cells.map((cell) => {
    const { closest, broken } = closestTo(cell, b.cells, SAME_LOAD) ?? { closest: cell, broken: [] };
    if (broken.length > 0) return [cell, broken.join(', ')];
    const isMutual = closestTo(closest, a.cells, SAME_LOAD)?.closest === cell;
    return [cell, isMutual ? closest : 'no cell has the same workload and cap'];
  });
}

function pairWarnings(sides: readonly LabelledSide[], { basis, apartMs }: Pair): Warning[] {
  const warnings: Warning[] = [];
  const warn = (code: WarningCode, message: string): number => warnings.push({ code, message });
  for (const side of sides) {
    const { label, run, cell } = side;
    for (const defect of defectsOf(run, [cell])) warn('not-valid', `The run of ${label} ${defect}.`);
    if (cell.saturated) {
      const advice = 'so its times depend on how long it ran. Compare at a lower rate, or with `railgauge capacity`.';
      warn('saturated', `${label} fell behind in ${cell.group}, ${advice}`);
    }
    if (basis === 'all-calls' && skipsModel(side)) {
      const advice = 'Compare run folders that have their call logs and one seed, or use a benign-only workload.';
      warn('blocks-included', `The times of ${label} include blocked calls, which skip the model. ${advice}`);
    }
  }
  if (apartMs === null && sides.some(({ cell }) => cell.pace && cell.group !== sides[0]?.cell.group)) {
    const advice = 'For a close call, give both one rate.';
    warn('separate-runs', `Arms with rates of their own take no turns, so drift is not in the intervals. ${advice}`);
  }
  if (apartMs !== null) {
    const advice = 'For a close call, measure both as arms of one scenario.';
    warn(
      'separate-runs',
      `Drift between the runs is not in the intervals, which are too narrow by that much. ${advice}`,
    );
  }
  return warnings;
}

/** Every two arms of one run, or the arms of several. With `only`, every two of those arms, in any run. */
export function compareRuns(
  runs: readonly ComparedRun[],
  only: readonly string[] = [],
  extensions: readonly GateExtension[] = [],
): Comparison {
  const entrants = entrantsOf(runs, only);
  const meetings = everyTwo(entrants).filter((two) => runs.length === 1 || only.length > 0 || meetAcrossRuns(two));
  if (meetings.length === 0)
    throw new InputError('there is nothing to compare: name a run with two arms, or two runs.');
  if (meetings.length > MAX_PAIRS_OF_ARMS) {
    throw new InputError(`that is over ${MAX_PAIRS_OF_ARMS} pairs of arms; name fewer runs, or pick arms with --arm.`);
  }
  const pairs: Pair[] = [];
  const refused: Comparison['refused'] = [];
  const warnings: Warning[] = runs.flatMap(({ digest }) =>
    digest.warnings.filter(({ code }) => UNEQUAL_WORK.includes(code)),
  );
  for (const [a, b] of meetings) {
    for (const [cell, partner] of partnersOf(a, b)) {
      if (typeof partner === 'string') {
        refused.push({ a: a.label, b: b.label, cell: cell.id, reason: partner });
        continue;
      }
      const sides = [sideOf(a, cell), sideOf(b, partner)] as const;
      const pair = comparePair(...sides, extensions);
      pairs.push(pair);
      warnings.push(...pairWarnings(sides, pair), ...latenessWarnings(pair));
    }
    for (const [cell, partner] of partnersOf(b, a)) {
      if (typeof partner === 'string') refused.push({ a: b.label, b: a.label, cell: cell.id, reason: partner });
    }
  }
  const [first] = refused;
  if (pairs.length === 0 && first) {
    throw new InputError(
      `${first.a} and ${first.b} cannot be compared: their ${first.reason}. ` +
        'Measure both with the same corpus, sample, seed, rate and arrivals.',
    );
  }
  return {
    formatVersion: FORMAT_VERSION,
    runs: runs.map(({ path, digest: { id, name, startedAt, warnings: own } }) => ({
      path,
      id,
      name,
      startedAt,
      warnings: own.filter(({ cell }) => cell === undefined || pairs.some(({ cells }) => cells.includes(cell))),
    })),
    pairs,
    refused,
    warnings: distinctWarnings(warnings),
  };
}
