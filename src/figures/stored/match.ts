import { at, isRecord } from '../../base/json.js';
import { isSameSetting } from '../../scenario/fingerprint.js';
import { NO_FAULT } from '../../store/purpose.js';
import type { CellDigest, Digest, Side } from './digest.js';

export interface SettingDifference {
  /** What differs. Commands and texts in a body are compared by fingerprint. */
  setting: string;
  /** Its value on side a. Null where that side does not set it. */
  a: unknown;
  /** Its value on side b. */
  b: unknown;
}

/** What must be equal for two cells' times to mean the same. */
const CONDITIONS = {
  samples: (cell: CellDigest) => cell.sampleSha256.slice(0, 12),
  rates: (cell: CellDigest) => cell.pace ?? cell.rate,
  arrivals: (cell: CellDigest) => cell.arrivals,
  faults: (cell: CellDigest) => cell.fault ?? NO_FAULT,
  'background loads': (cell: CellDigest) => cell.beside ?? 'none',
  caps: (cell: CellDigest) => cell.concurrency,
  'cache modes': (cell: CellDigest) => cell.cache,
};
export type Condition = keyof typeof CONDITIONS;
export const SAME_LOAD: readonly Condition[] = ['samples', 'rates', 'arrivals', 'faults', 'background loads'];

/** Such as `rates differ (100 and 200)`. */
function mismatches(a: CellDigest, b: CellDigest, conditions: readonly Condition[]): string[] {
  return conditions.flatMap((name) => {
    const [ofA, ofB] = [a, b].map(CONDITIONS[name] as (cell: CellDigest) => unknown);
    // An arm's baseline ran at the rate that was found for the arm.
    const isSameRate = name === 'rates' && a.group === b.group && a.rate === b.rate;
    return ofA === ofB || isSameRate ? [] : [`${name} differ (${ofA} and ${ofB})`];
  });
}

/** The candidate that was measured most like `cell`, and which of the conditions it still breaks. */
export function closestTo(
  cell: CellDigest,
  candidates: readonly CellDigest[],
  conditions: readonly Condition[],
): { closest: CellDigest; broken: string[] } | undefined {
  const distance = (other: CellDigest): number =>
    8 * mismatches(cell, other, conditions).length +
    4 * Number(other.workload !== cell.workload) +
    2 * Number(other.concurrency !== cell.concurrency) +
    Number(other.group !== cell.group);
  const closest = candidates.reduce<CellDigest | undefined>(
    (best, other) => (best && distance(best) <= distance(other) ? best : other),
    undefined,
  );
  return closest && { closest, broken: mismatches(cell, closest, conditions) };
}

function flattened(value: unknown, key = ''): [string, unknown][] {
  if (!isRecord(value)) return [[key, value]];
  return Object.entries(value).flatMap(([name, entry]) => flattened(entry, key ? `${key}.${name}` : name));
}

function settingsOf({ run, cell }: Side): Map<string, unknown> {
  const entry = (list: string, name: string): unknown =>
    [run.scenario[list]].flat().find((candidate) => at(candidate, 'name') === name);
  const pacing = at(at(entry('workloads', cell.workload), 'load'), 'pacing') ?? at(run.scenario.load, 'pacing');
  const { workload, concurrency, cache, timeoutMs, warmupMs, passes, plannedRounds: rounds } = cell;
  const { seed, machine, versions } = run;
  const load = {
    workload,
    concurrency,
    cache,
    timeoutMs,
    warmupMs,
    passes,
    rounds,
    pacing,
    seed,
    ...(cell.thinkMs !== undefined && { thinkMs: cell.thinkMs }),
  };
  const settings = new Map([
    ...flattened(entry('arms', cell.arm) ?? {}),
    ...flattened({
      ...load,
      ...(cell.pace && { rate: cell.rate }),
      served: cell.serving?.server ?? {},
      machine: machine ?? {},
      versions: versions ?? {},
    }),
  ]);
  settings.delete('name');
  return settings;
}

/** Every recorded setting of the arms, the load, the servers and the machines on which two cells differ. */
export function settingDifferences(a: Side, b: Side): SettingDifference[] {
  const [ofA, ofB] = [settingsOf(a), settingsOf(b)];
  // A summary on its own may not say where it ran.
  const isRecorded = (setting: string): boolean =>
    !/^(machine|versions)\./.test(setting) || (ofA.has(setting) && ofB.has(setting));
  return [...new Set([...ofA.keys(), ...ofB.keys()])]
    .filter(isRecorded)
    .map((setting) => ({ setting, a: ofA.get(setting) ?? null, b: ofB.get(setting) ?? null }))
    .filter((difference) => !isSameSetting(difference.a, difference.b));
}

/** The time between the starts of two runs. Null for one and the same. */
export function apartMs(a: Digest, b: Digest): number | null {
  return a.id === b.id ? null : Math.abs(Date.parse(b.startedAt) - Date.parse(a.startedAt));
}

/** These follow from the check calls or a pilot unless set, or are an address that a CI job picks afresh. */
const INCIDENTAL = ['warmupMs', 'timeoutMs', 'rate', 'url'];
/** Nobody chose these for a run that went on until it was decided. */
const LENGTHS = ['passes', 'rounds'];

/** Those that someone chose, and that can explain a difference between two runs. */
export const deliberateDifferences = (a: Side, b: Side): SettingDifference[] =>
  settingDifferences(a, b).filter(({ setting }) =>
    LENGTHS.includes(setting) ? !(a.cell.looks || b.cell.looks) : !INCIDENTAL.includes(setting),
  );
