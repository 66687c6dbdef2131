import { systemClock } from '../load/clock.js';
import { redoEvent } from '../store/events.js';
import type { Observer } from './observer.js';
import { armOrder } from './order.js';
import { type Cell, cellsOf, type Group, slotTailMs, turnMs } from './plan.js';
import type { Session } from './session.js';
import { Stalls } from './stalls.js';
import { type TurnSettings, takeTurn } from './take-turn.js';

/** The turns that are taken back to back, and redone together. */
interface Round {
  round: number;
  cells: Cell[];
}

/** Between fixed slots: time to close sockets, prepare the next turn and open new ones. */
const SLOT_GAP_MS = 500;
/** With this long until its first slot, a shard has time to rehearse. */
const REHEARSING_MS = 3000;

/** Those that are still to be taken. */
const roundsOf = ({ cells, roundsTaken = 0 }: Group): number[] =>
  Array.from({ length: (cells[0]?.plan.rounds ?? 0) - roundsTaken }, (_, index) => roundsTaken + index);

function inRotation(groups: readonly Group[]): Round[] {
  return groups.flatMap((group) =>
    roundsOf(group).map((round) => ({ round, cells: armOrder(group.cells, round, group.key) })),
  );
}

/**
 * For arms that railgauge starts and stops, where each change of arm costs a model load: the first half of the
 * rounds with the arms in order, and the second half in reverse, so that a steady drift still falls on all alike.
 */
function inBlocks(groups: readonly Group[]): Round[] {
  const arms = [...new Set(groups.flatMap(({ cells }) => cells.map(({ target }) => target)))];
  return [arms, arms.toReversed()].flatMap((order, half) =>
    order.flatMap((target) =>
      groups.flatMap((group) => {
        const rounds = roundsOf(group);
        const cells = group.cells.filter((cell) => cell.target === target);
        return rounds
          .filter((_, index) => index < rounds.length / 2 === (half === 0))
          .map((round) => ({ round, cells }));
      }),
    ),
  );
}

const takesTurnsOnHardware = (groups: readonly Group[]): boolean =>
  groups.some(({ cells }) => cells.filter(({ target }) => target.isStarted).length > 1);

/** About how long the groups take, not counting the starting of servers. */
export function plannedMs(groups: readonly Group[], fixedSlots = false): number {
  const cells = cellsOf(groups);
  return cells.reduce((sum, cell) => {
    const first = cells.find(({ target }) => target === cell.target) === cell;
    const slackMs = fixedSlots ? slotTailMs(cell.plan) + SLOT_GAP_MS : 0;
    return sum + turnMs(cell, first) + (cell.plan.rounds - 1) * turnMs(cell, false) + cell.plan.rounds * slackMs;
  }, 0);
}

/** About how long the servers that are still to be started take, going by those that have been. */
export function startingMs(groups: readonly Group[], { arms }: Session): number {
  const rounds = takesTurnsOnHardware(groups) ? inBlocks(groups) : inRotation(groups);
  return arms.startingMs(rounds.flatMap(({ cells }) => cells.map(({ target }) => target)));
}

async function takeRound(session: Session, { round, cells }: Round, settings: TurnSettings): Promise<void> {
  for (const cell of cells) {
    if (session.signal.aborted) return;
    if (session.laterMs !== null && !settings.attempt) {
      const spentMs = session.arms.startingMs([cell.target]) + plannedTurnMs(cell, session);
      session.laterMs = Math.max(0, session.laterMs - spentMs);
    }
    await takeTurn(session, cell, round, settings);
  }
}

/**
 * Takes a group's rounds, and then again those that a stall spoiled, while its cells need it. Resolves to how many.
 * Up to `lesser` more run again for a stall that would only bring a warning.
 */
async function takeWithRedos(session: Session, group: Group, allowed: number, lesser: number): Promise<number> {
  const stalls = new Stalls();
  const observers: Observer[] = [{ call: (record) => stalls.add(record) }];
  const rounds = inRotation([group]);
  for (const round of rounds) await takeRound(session, round, { observers });
  const againMs = group.cells.reduce((sum, cell) => sum + turnMs(cell, false), 0);
  for (let [redone, lesserLeft] = [0, lesser]; ; ) {
    const spoiled = redone < allowed ? stalls.worstRound('spoiled') : null;
    const worst = spoiled ?? (lesserLeft > 0 ? stalls.worstRound('noticeable') : null);
    const round = rounds.find((one) => one.round === worst?.round);
    if (!worst || !round || session.signal.aborted || !session.hasTimeFor(againMs)) return redone;
    if (spoiled) redone++;
    else lesserLeft--;
    session.progress.note(
      `This machine stalled in round ${worst.round + 1} of ${group.id}; running it again for every arm.`,
    );
    await takeRound(session, round, { observers, attempt: worst.attempt });
    if (!session.signal.aborted) session.recording.event(redoEvent, { group: group.id, ...worst });
  }
}

function plannedTurnMs(cell: Cell, session: Session): number {
  const slackMs = session.options.shard ? slotTailMs(cell.plan) + SLOT_GAP_MS : 0;
  return turnMs(cell, !session.arms.isWarm(cell.target)) + slackMs;
}

/** Measures every cell of groups that are registered. Up to `redo` rounds run again if this machine stalled in them. */
export async function measure(session: Session, groups: readonly Group[], redo = 0, lesserRedo = 0): Promise<void> {
  const { shard } = session.options;
  const inBlock = takesTurnsOnHardware(groups);
  if (redo && !shard && !inBlock) {
    let redosLeft = redo;
    for (const group of groups) redosLeft -= await takeWithRedos(session, group, redosLeft, lesserRedo);
    return;
  }

  // Shards cannot wait for each other to drain, so each turn has a slot that all of them work out alike.
  let slotAt = shard ? systemClock.now() + Date.parse(shard.startAt) - Date.now() : 0;
  for (const cell of shard ? (groups[0]?.cells ?? []) : [])
    if (slotAt - systemClock.now() > REHEARSING_MS) await session.rehearsal.before(cell);
  const slotFor =
    ({ cells }: Round): TurnSettings['slot'] =>
    (schedule) => {
      const startAt = slotAt;
      const endAt = startAt + schedule.leadMs + schedule.spanMs + (cells[0] ? slotTailMs(cells[0].plan) : 0);
      slotAt = endAt + SLOT_GAP_MS;
      return { startAt, endAt };
    };

  for (const round of inBlock ? inBlocks(groups) : inRotation(groups)) {
    await takeRound(session, round, { slot: shard && slotFor(round) });
  }
}
