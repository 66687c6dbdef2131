import { InputError } from '../../base/errors.js';
import { count, setting, significant } from '../../base/format.js';
import { listOf } from '../../base/lists.js';
import { roundMs } from '../../base/units.js';
import type { Observer, Planner, RunningTurn } from '../../engine/observer.js';
import { type Cell, type Group, meanTokens, planGroup } from '../../engine/plan.js';
import type { Session } from '../../engine/session.js';
import { takeTurn } from '../../engine/take-turn.js';
import { chainOf, type Target } from '../../engine/target.js';
import { stepsFor } from '../../engine/task.js';
import type { ReadyWorkload } from '../../engine/workloads.js';
import { burstSizeOf } from '../../figures/saturation.js';
import { LOAD_DEFAULTS, type LoadSpec } from '../../scenario/load.js';
import { CallTable } from '../../store/call-table.js';
import { pilotEvent } from './events.js';
import { type Found, heldBy, nextMove, type Trial } from './pilot.js';
import { trialOf, watchForOverload } from './trial.js';

/** Stands in until the pilot has found the rate. It is high, so that no plan is refused for a length that it will not have. */
const DRAFT_RATE = 1000;
/** Unless a cap is set, it leaves this much room above the mean. */
const CAP_ROOM = 8;
/** In mean latencies under the load, where the core's defaults count idle ones. */
const LATENCIES = { pilotWarmup: 5, warmup: 10, timeout: 20, turn: 25 };
const PILOT_WARMUP_MS = 500;

/** One arm, with its baselines, at one number of calls in flight. */
interface Level {
  workload: ReadyWorkload;
  lead: Target;
  target: number;
}

function assertCanHold({ name, load }: ReadyWorkload, most: number): void {
  if (typeof load.arrivals === 'object' && 'speed' in load.arrivals)
    throw new InputError(`${name} has both inFlight and a trace speed; the rate that is found rescales the trace.`);
  const [cap = 0, ...others] = listOf(load.concurrency);
  if (others.length > 0) throw new InputError(`${name} has inFlight and a list of caps; keep one cap, or none.`);
  if (cap !== LOAD_DEFAULTS.concurrency && cap <= most) {
    throw new InputError(
      `${name} cannot have ${count(most)} calls in flight on average under a concurrency cap of ${count(cap)}. Remove the cap.`,
    );
  }
}

/** What an item takes on an idle server. A task takes that of each step that the arm is sent. */
export function idleMsOf(lead: Target, workload: ReadyWorkload): number {
  const sent = workload.items.reduce((sum, { steps }) => sum + (steps ? stepsFor(lead, steps).length : 1), 0);
  return (lead.expectedMs(meanTokens(workload)) * sent) / workload.items.length;
}

/** Plans the workloads that have `load.inFlight`: a group for each arm and number, at the rate that a pilot finds. */
export class InFlightPlanner implements Planner {
  readonly #levels = new Map<Group, Level>();
  readonly #trials = new Map<string, Trial[]>();

  constructor(private readonly session: Session) {}

  draft(workload: ReadyWorkload): Group[] | undefined {
    if (workload.load.inFlight === undefined || this.session.options.shard) return undefined;
    const targets = listOf(workload.load.inFlight).toSorted((a, b) => a - b);
    assertCanHold(workload, Math.max(...targets));
    // An arm's levels follow one another, so that a server that railgauge starts is piloted in one go.
    return this.#leads.flatMap((lead) =>
      targets.map((target) => {
        const group = this.#groupOf({ workload, lead, target }, DRAFT_RATE);
        this.#levels.set(group, { workload, lead, target });
        return group;
      }),
    );
  }

  async settle(draft: Group): Promise<Group> {
    const level = this.#levels.get(draft) as Level;
    const { workload, lead, target } = level;
    const { arms, progress, recording } = this.session;
    const key = `${lead.name}/${workload.name}`;
    const trials = this.#trials.get(key) ?? [];
    this.#trials.set(key, trials);
    if (trials.length === 0) progress.note(`Finding the rates of ${lead.name} on ${workload.name}…`);
    await arms.bringUp(draft.cells.at(-1) as Cell);

    const [idleMs, earlier] = [idleMsOf(lead, workload), trials.length];
    let move = nextMove(trials, target, idleMs, 0);
    while ('next' in move) {
      trials.push(await this.#try(level, move.next, trials.length));
      move = nextMove(trials, target, idleMs, trials.length - earlier);
    }
    const { limit } = move.found;
    const group = this.#measured(level, move.found);
    const { id, rate } = (group.cells.at(-1) as Cell).plan;
    const made = trials
      .slice(earlier)
      .map(({ rate, calls, meanMs, grew }) => ({ rate: significant(rate, 4), calls, meanMs: roundMs(meanMs), grew }));
    recording.event(pilotEvent, { cell: id, target, limit, trials: made });
    const before = {
      server: `${lead.name} keeps up only to about `,
      generator: 'railgauge keeps up only to about ',
      trials: 'the pilot found no rate for it; measuring at ',
    };
    progress.note(`${count(target)} in flight: ${limit ? before[limit] : ''}${setting(rate)}/s.`);
    return group;
  }

  /** An arm that is only another's baseline runs at that one's rate. */
  get #leads(): Target[] {
    const { targets } = this.session;
    return targets.filter(({ name }) => !targets.some(({ arm }) => arm.baseline === name));
  }

  /** Its last cell is the lead's. */
  #groupOf({ workload, lead, target }: Level, rate: number, load?: LoadSpec): Group {
    const { targets, loaded } = this.session;
    const [cap = 0] = listOf(workload.load.concurrency);
    const arms = lead.parts.length > 0 ? [lead] : chainOf(lead, targets);
    const group = planGroup(workload, arms, loaded.scenario.seed, {
      rate,
      load,
      concurrency: cap === LOAD_DEFAULTS.concurrency ? Math.max(cap, CAP_ROOM * target) : cap,
      label: `${target}-in-flight`,
      tag: this.#leads.length > 1 ? lead.name : undefined,
    });
    // Every arm gets the items in the same order, whatever its tag.
    group.key = [loaded.scenario.seed, workload.name, ''];
    for (const { plan, target: arm } of group.cells)
      plan.pace = `${target} in flight${arm === lead ? '' : ` at ${lead.name}`}`;
    return group;
  }

  /** The group at the rate that was found. What the scenario leaves open is lengthened to suit the latency under load. */
  #measured(level: Level, { rate: exact, meanMs }: Found): Group {
    const rate = significant(exact, 3);
    const { load, items } = level.workload;
    const { plan } = this.#groupOf(level, rate).cells.at(-1) as Cell;
    const longer = (ms: number, usualMs: number): string | undefined =>
      ms > usualMs ? `${Math.ceil(ms)}ms` : undefined;
    const passes = Math.ceil((LATENCIES.turn * heldBy({ rate, meanMs }) * load.rounds) / items.length);
    return this.#groupOf(level, rate, {
      warmup: load.warmup ?? longer(LATENCIES.warmup * meanMs, plan.warmupMs),
      timeout: load.timeout ?? longer(LATENCIES.timeout * meanMs, plan.timeoutMs),
      passes: (load.passes ?? load.duration) === undefined ? Math.max(plan.passes, passes) : undefined,
    });
  }

  /** One turn of the lead, with texts that prime no cache, kept out of the logs. */
  async #try(level: Level, next: { rate: number; calls: number; meanMs: number }, index: number): Promise<Trial> {
    const { rate, calls, meanMs } = next;
    const { items, load } = level.workload;
    const group = this.#groupOf(level, rate, { passes: 1, rounds: 1 });
    const cell = group.cells.at(-1) as Cell;
    const { plan, target } = cell;
    const rampMs = ((plan.mostSteps ?? 1) - 1) * (plan.thinkMs ?? 0);
    group.key = [...group.key, 'pilot', index];
    cell.firstWarmupCalls = 1;
    Object.assign(plan, {
      id: `pilot of ${plan.id}`,
      calls,
      // So that the one round has `calls` calls, however many items there are.
      passes: (calls + 0.5) / items.length,
      warmupMs: Math.max(PILOT_WARMUP_MS, LATENCIES.pilotWarmup * meanMs + rampMs),
      timeoutMs: load.timeout ? plan.timeoutMs : Math.max(plan.timeoutMs, LATENCIES.timeout * meanMs),
    });

    const table = new CallTable(calls);
    const isOverloaded = watchForOverload(rate, level.target);
    let running: RunningTurn | undefined;
    let stopped = false;
    const observer: Observer = {
      turnStarted(turn) {
        running = turn;
      },
      call(record, { index: item }) {
        table.put(record, item);
        if (stopped || !isOverloaded(record.latencyMs)) return;
        stopped = true;
        running?.stop();
      },
    };
    await takeTurn(this.session, cell, 0, { observers: [observer], unlogged: true, unseenTexts: true });
    this.session.signal.throwIfAborted();
    const blocksQueue = target.guardrail.role !== 'gateway';
    const poissonRate = plan.arrivals === 'poisson' && !stopped ? rate : undefined;
    const burst = burstSizeOf(plan.arrivals);
    return trialOf(table.seal(), rate, { timeoutMs: plan.timeoutMs, blocksQueue, poissonRate, burst }, stopped);
  }
}
