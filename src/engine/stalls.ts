import { gradeReadLag, gradeSendLag, type LagGrade, NOTICEABLE_LAG_MS, SPOILING_LAG_MS } from '../load/send-lag.js';
import { quantileOf } from '../stats/workspace.js';
import { type CallRecord, hasVerdict, OUTCOMES } from '../store/call-record.js';
import { PackedColumn } from '../store/packed-column.js';
import { readLagIn } from '../store/read-lag.js';

type Field = 'sendLagMs' | 'readLagMs' | 'latencyMs' | 'outcome';

class TurnTimes implements Record<Field, PackedColumn> {
  readonly sendLagMs = new PackedColumn();
  readonly readLagMs = new PackedColumn();
  readonly latencyMs = new PackedColumn();
  readonly outcome = new PackedColumn();
  length = 0;

  constructor(readonly attempt: number) {}

  add({ sendLagMs, readLagMs = 0, latencyMs, outcome }: CallRecord): void {
    const row = this.length++;
    this.sendLagMs.append(row, sendLagMs);
    this.readLagMs.append(row, readLagMs);
    this.latencyMs.append(row, latencyMs);
    this.outcome.append(row, OUTCOMES.indexOf(outcome));
  }

  countOver(field: Field, limitMs: number): number {
    let count = 0;
    for (let row = 0; row < this.length; row++) if (this[field].at(row) > limitMs) count++;
    return count;
  }
}

/** A field of the turns' calls, laid end to end. */
function joined(turns: readonly TurnTimes[], field: Field): (row: number) => number {
  return (row) => {
    let rest = row;
    for (const turn of turns) {
      if (rest < turn.length) return turn[field].at(rest);
      rest -= turn.length;
    }
    return Number.NaN;
  };
}

type Disturbance = Exclude<LagGrade, 'fine'>;

/** The lag that gives a cell this grade, and from how much on a call counts as late. */
function lagGraded(grade: Disturbance, turns: readonly TurnTimes[]): { field: Field; limitMs: number } | null {
  const length = turns.reduce((sum, turn) => sum + turn.length, 0);
  const [latencyMs, outcome] = [joined(turns, 'latencyMs'), joined(turns, 'outcome')];
  const answeredMs = quantileOf(length, (row) => (hasVerdict(outcome(row)) ? latencyMs(row) : Number.NaN), 0.99);
  if (answeredMs === null) return null;
  if (gradeSendLag(quantileOf(length, joined(turns, 'sendLagMs'), 0.99) ?? 0, answeredMs) === grade) {
    return { field: 'sendLagMs', limitMs: grade === 'spoiled' ? SPOILING_LAG_MS : NOTICEABLE_LAG_MS };
  }
  const readLag = readLagIn({ length, latencyMs, lagMs: joined(turns, 'readLagMs'), outcome });
  return gradeReadLag(readLag, answeredMs) === grade ? { field: 'readLagMs', limitMs: readLag.maxMs / 2 } : null;
}

/** Watches a group's send lag and read lag, to tell which round is worth running again. It never looks at which arm is ahead. */
export class Stalls {
  /** By cell, and then by round. */
  readonly #turns = new Map<string, TurnTimes[]>();

  add(call: CallRecord): void {
    const { cell, round, attempt = 0 } = call;
    const turns = this.#turns.get(cell) ?? [];
    this.#turns.set(cell, turns);
    if (turns[round]?.attempt !== attempt) turns[round] = new TurnTimes(attempt);
    turns[round].add(call);
  }

  /** While a cell's lag has this grade: the round with the most late calls in such cells, and its next attempt. */
  worstRound(grade: Disturbance = 'spoiled'): { round: number; attempt: number } | null {
    const late: number[] = [];
    for (const turns of this.#turns.values()) {
      const lag = lagGraded(grade, turns.filter(Boolean));
      if (!lag) continue;
      turns.forEach((turn, round) => {
        late[round] = (late[round] ?? 0) + turn.countOver(lag.field, lag.limitMs);
      });
    }
    if (late.length === 0) return null;
    const round = late.indexOf(late.reduce((most, calls) => Math.max(most, calls)));
    const [turns] = this.#turns.values();
    return { round, attempt: (turns?.[round]?.attempt ?? 0) + 1 };
  }
}
