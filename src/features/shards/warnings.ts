import { count } from '../../base/format.js';
import type { Warning, WarningCode } from '../../base/warnings.js';
import { someOf } from '../../base/words.js';
import { eventsOf, type FieldsOf } from '../../store/event.js';
import { turnEndEvent } from '../../store/events.js';
import type { Run } from '../../store/run.js';
import { shardEvent, shardTurnEvent } from './merge-events.js';

/** As much lateness as the send-lag audit lets pass. */
const IN_STEP_MS = 10;

type ShardTurn = FieldsOf<typeof shardTurnEvent>;

/** `shard 1 (by 250 ms), shard 4 (by 31 ms)`, each by its worst turn and the worst shard first. */
function offenders(turns: readonly ShardTurn[], offMs: (turn: ShardTurn) => number): string {
  const worst = new Map<number, number>();
  for (const turn of turns) worst.set(turn.shard, Math.max(worst.get(turn.shard) ?? 0, offMs(turn)));
  const off = [...worst].filter(([, ms]) => ms > IN_STEP_MS).sort(([, a], [, b]) => b - a);
  return someOf(off.map(([shard, ms]) => `shard ${shard} (by ${count(ms)} ms)`));
}

/** How far from the middle shard's a turn began, by their wall clocks. */
function driftAmong(turns: readonly ShardTurn[]): (turn: ShardTurn) => number {
  const times = new Map<string, number[]>();
  const keyOf = ({ cell, round }: ShardTurn): string => `${round} ${cell}`;
  for (const turn of turns) {
    const all = times.get(keyOf(turn)) ?? [];
    all.push(Date.parse(turn.at));
    times.set(keyOf(turn), all);
  }
  const middles = new Map([...times].map(([key, all]) => [key, all.sort((a, b) => a - b)[(all.length - 1) >> 1]]));
  return (turn) => Math.abs(Date.parse(turn.at) - (middles.get(keyOf(turn)) ?? 0));
}

/** What limits trust in one shard's folder, or in a run that was merged from shards. */
export function shardWarnings(run: Run): Warning[] {
  const { shard } = run.manifest;
  const turns = shard
    ? eventsOf(run, turnEndEvent).map((turn) => ({ ...turn, shard: shard.index, at: '' }))
    : eventsOf(run, shardTurnEvent);
  // A map keeps the last entry of each key, so reversing keeps each shard's first turn.
  const firsts = new Set(new Map(turns.toReversed().map((turn) => [turn.shard, turn])).values());
  const lateMs = (turn: ShardTurn): number => turn.lateMs ?? 0;
  const late = offenders([...firsts], lateMs);
  const behind = offenders(
    turns.filter((turn) => !firsts.has(turn)),
    lateMs,
  );
  const drifted = shard ? '' : offenders(turns, driftAmong(turns));
  const unfinished = someOf(
    eventsOf(run, shardEvent).flatMap(({ index, complete }) => (complete ? [] : `shard ${index}`)),
  );

  const found: [code: WarningCode, applies: unknown, message: string][] = [
    [
      'shard-slice',
      shard && shard.count > 1,
      `This is a slice: shard ${shard?.index} of ${shard?.count}, which sent 1 in ${shard?.count} of the calls. Its ` +
        'figures leave out the rest. Join all the shards with `railgauge merge` before reading them.',
    ],
    [
      /**
       * @warning shard-late It was ready over 10 ms after the start. Its overdue calls carry the delay as send lag,
       * which can make a cell not valid.
       */
      'shard-late',
      late,
      `Started late: ${late}. The server had less load until then and a burst after it, and overdue calls carry ` +
        'the delay as send lag. Start the shards earlier, or set a later --start-at.',
    ],
    [
      /**
       * @warning shard-out-of-step It was ready over 10 ms late for a later turn, or its clock was set during the run.
       */
      'shard-out-of-step',
      behind,
      `Out of step: ${behind} missed the start of a later turn, so the load in it was uneven. The machine was busy, ` +
        'or the next workload took long to prepare. Give each shard a core, or raise timeout, which lengthens the slots.',
    ],
    [
      'shard-out-of-step',
      drifted,
      `Out of step: ${drifted} began a turn at another time than the rest, so the shards did not make one schedule. ` +
        "A machine's clock was set during the run, or the machine was suspended. Check NTP, and run again.",
    ],
    [
      'shard-addresses',
      new Set(eventsOf(run, shardEvent).map(({ addresses }) => addresses)).size > 1,
      'The shards sent to different addresses, so no one server may have had the stated rate. Unless that was meant, ' +
        'give every shard the same environment variables.',
    ],
    [
      'shard-incomplete',
      unfinished,
      `Ended early: ${unfinished}. From then on the server had less than the stated rate, so latency can read low. ` +
        'Run all the shards again.',
    ],
  ];
  return found.flatMap(([code, applies, message]) => (applies ? { code, message } : []));
}
