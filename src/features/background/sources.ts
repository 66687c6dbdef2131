import { InputError } from '../../base/errors.js';
import { didYouMean } from '../../base/nearest.js';
import { assertItemsAreSent } from '../../engine/requests.js';
import type { Session } from '../../engine/session.js';
import { chainOf, type Target } from '../../engine/target.js';
import type { ReadyWorkload } from '../../engine/workloads.js';
import type { Entry } from './keys.js';

/** An entry of `load.background`, with its names looked up. */
export interface Source {
  entry: Entry;
  target: Target;
  workload: ReadyWorkload;
}

function named<Thing extends { name: string }>(kind: string, name: string, things: readonly Thing[]): Thing {
  const found = things.find((thing) => thing.name === name);
  if (found) return found;
  const names = things.map((thing) => thing.name);
  throw new InputError(`load.background: there is no ${kind} "${name}". ${didYouMean(name, names)}`.trim());
}

/** What runs beside a workload's cells. Throws if it cannot. */
export function sourcesOf({ targets, workloads, unmeasured, options }: Session, own: ReadyWorkload): Source[] {
  const allTargets = [...targets, ...unmeasured.targets];
  return (own.load.background ?? []).map((entry) => {
    if (options.shard) throw new InputError('load.background is sent by one process; remove --shard or --workers.');
    const target = named('arm', entry.arm, allTargets);
    const workload = named('workload', entry.workload ?? own.name, [...workloads, ...unmeasured.workloads]);
    if (chainOf(target, allTargets).some(({ isStarted }) => isStarted)) {
      throw new InputError(
        `load.background: ${target.name} must be up through every turn, so it cannot have a start command. Start its server yourself.`,
      );
    }
    if (workload.items.some((item) => 'steps' in item && item.steps)) {
      throw new InputError(
        `load.background: ${workload.name} holds tasks, and background load is single calls. Name another workload for ${target.name}.`,
      );
    }
    for (const endpoint of target.endpoints) assertItemsAreSent(endpoint, workload);
    return { entry, target, workload };
  });
}
