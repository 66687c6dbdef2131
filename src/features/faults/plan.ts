import { InputError } from '../../base/errors.js';
import { listOf } from '../../base/lists.js';
import { didYouMean } from '../../base/nearest.js';
import { toMs } from '../../base/units.js';
import { type Cell, type Group, planGroup, ratesOf } from '../../engine/plan.js';
import type { Session } from '../../engine/session.js';
import type { Target } from '../../engine/target.js';
import type { LoadSpec } from '../../scenario/load.js';
import { seededRandom, shuffle } from '../../stats/random.js';
import { NO_FAULT } from '../../store/purpose.js';
import type { Health } from './health.js';
import { caseName, type FaultCase, type Faults, parseFault } from './keys.js';
import { HEALTHY_STRETCH } from './recovery.js';

const DEFAULT_RECOVERY = '30s';
const DEFAULT_LONG_CALLS = 4;
const MAX_RECOVERY_ITEMS = 100;

/** The cells of one workload and load: every gateway when healthy, and under each case. */
export interface Series {
  healthy: Group;
  cases: { faultCase: FaultCase; group: Group }[];
}

/** Narrows the plan, in which every arm otherwise meets every case on every workload. */
export type Choice = (cell: Pick<Cell['plan'], 'arm' | 'workload' | 'fault'>) => boolean;

function testedArms({ targets }: Session, { arms }: Faults): Target[] {
  const names = targets.map(({ name }) => name);
  const unknown = arms?.find((name) => !names.includes(name));
  if (unknown !== undefined) {
    throw new InputError(`faults.arms: there is no arm "${unknown}". ${didYouMean(unknown, names)}`);
  }
  return targets.filter(({ name }) => arms?.includes(name) ?? !targets.some(({ arm }) => arm.baseline === name));
}

export function planFaults(session: Session, faults: Faults, choose: Choice = () => true): Series[] {
  const targets = testedArms(session, faults);
  const { seed } = session.loaded.scenario;
  const ofTasks = session.workloads.find(({ items }) => items.some(({ steps }) => steps));
  if (ofTasks) {
    throw new InputError(
      `${ofTasks.name} holds tasks, and a failure path is read from the times of single calls. Use a workload of prompts.`,
    );
  }
  return session.workloads.flatMap((workload) =>
    ratesOf(workload).flatMap((healthyRate) =>
      listOf(workload.load.concurrency).map((concurrency): Series => {
        // One unbroken turn, since a breaker or a pool carries its state from call to call.
        const groupOf = (fault: string, tag: string, rate: number, load: LoadSpec): Group =>
          planGroup(workload, targets, seed, {
            rate,
            concurrency,
            tag,
            marks: { purpose: fault === NO_FAULT ? 'reference' : 'broken', fault },
            load: { ...load, rounds: 1 },
          });
        const healthy = groupOf(NO_FAULT, NO_FAULT, healthyRate, {});
        const duration = `${((healthy.cells[0]?.plan.calls ?? 0) / healthyRate).toFixed(6)}s`;
        const cases = faults.cases.map((faultCase) => {
          const name = caseName(faultCase);
          const fault = typeof faultCase === 'string' ? parseFault(faultCase) : null;
          const group =
            fault?.kind === 'overload'
              ? groupOf(name, `${name}-from-${healthyRate}`, fault.rate, { warmup: '0s', duration })
              : groupOf(name, name, healthyRate, { warmup: '0s' });
          group.cells = group.cells.filter(({ plan }) => choose(plan));
          return { faultCase, group };
        });
        const tested = cases.flatMap(({ group }) => group.cells.map(({ target }) => target));
        healthy.cells = healthy.cells.filter(({ target }) => tested.includes(target));
        return { healthy, cases };
      }),
    ),
  );
}

/** Calls that follow a case, outside its cell. */
export interface FollowUp {
  cell: Cell;
  /** No call is sent after this. */
  limitMs?: number;
}

/** Up to `count` items that can show a change: attacks that were blocked, and as many requests that passed. */
function witnessesOf({ group }: Cell, { witnesses }: Health, count: number): Group['workload'] {
  const [caught = [], passed = []] = ['caught', 'passed'].map((kind) =>
    shuffle(
      group.workload.items.filter((_, index) => witnesses[index] === kind),
      seededRandom(...group.key, kind),
    ),
  );
  const items = caught.flatMap((attack, index) => [attack, ...passed.slice(index, index + 1)]);
  return { ...group.workload, items: items.slice(0, count) };
}

function followUp(
  healthy: Cell,
  label: string,
  workload: Group['workload'],
  load: Pick<Cell['plan'], 'passes' | 'timeoutMs'>,
): Cell {
  const calls = load.passes * workload.items.length;
  const plan = { ...healthy.plan, ...load, id: `${healthy.plan.arm}/${label}`, warmupMs: 0, calls };
  return { ...healthy, plan, group: { ...healthy.group, workload, arrivals: { kind: 'constant' } } };
}

export function planRecovery(healthy: Cell, health: Health, { recovery = DEFAULT_RECOVERY }: Faults): FollowUp {
  const { rate, timeoutMs } = healthy.plan;
  const workload = witnessesOf(healthy, health, MAX_RECOVERY_ITEMS);
  // A gateway that recovers at the last moment still needs time to show it.
  const limitMs = toMs(recovery) + 2 * Math.max(HEALTHY_STRETCH.ms, (1000 * HEALTHY_STRETCH.calls) / rate);
  const passes = Math.ceil((limitMs * rate) / 1000 / workload.items.length);
  return { cell: followUp(healthy, 'recovery', workload, { passes, timeoutMs }), limitMs };
}

export function planLongCalls(healthy: Cell, health: Health, options: NonNullable<Faults['longCalls']>): FollowUp {
  const workload = witnessesOf(healthy, health, options.count ?? DEFAULT_LONG_CALLS);
  return { cell: followUp(healthy, 'long-calls', workload, { passes: 1, timeoutMs: toMs(options.timeout) }) };
}
