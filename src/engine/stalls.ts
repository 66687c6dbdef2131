import { gradeReadLag, gradeSendLag, readLagOf, SPOILING_LAG_MS } from '../load/send-lag.js';
import { nearestRank } from '../stats/percentile.js';
import { type CallRecord, isVerdict } from '../store/call-record.js';

interface TurnTimes {
  attempt: number;
  lagsMs: number[];
  readLagsMs: number[];
  latenciesMs: number[];
  outcomes: string[];
}

const p99 = (values: number[]): number | null => nearestRank(Float64Array.from(values).sort(), 0.99);

/** Watches a group's send lag and read lag, to tell which round is worth running again. It never looks at which arm is ahead. */
export class Stalls {
  /** By cell, and then by round. */
  readonly #turns = new Map<string, TurnTimes[]>();

  add({ cell, round, attempt = 0, sendLagMs, readLagMs = 0, latencyMs, outcome }: CallRecord): void {
    const turns = this.#turns.get(cell) ?? [];
    this.#turns.set(cell, turns);
    let turn = turns[round];
    if (turn?.attempt !== attempt)
      turn = turns[round] = { attempt, lagsMs: [], readLagsMs: [], latenciesMs: [], outcomes: [] };
    turn.lagsMs.push(sendLagMs);
    turn.readLagsMs.push(readLagMs);
    turn.latenciesMs.push(latencyMs);
    turn.outcomes.push(outcome);
  }

  /** While a cell would not be valid: the round with the most late calls in such cells, and its next attempt. */
  worstRound(): { round: number; attempt: number } | null {
    const late: number[] = [];
    for (const turns of this.#turns.values()) {
      const latenciesMs = turns.flatMap((turn) => turn.latenciesMs);
      const outcomes = turns.flatMap((turn) => turn.outcomes);
      const answeredMs = p99(latenciesMs.filter((_, index) => isVerdict(outcomes[index] ?? '')));
      if (answeredMs === null) continue;
      const readLagsMs = turns.flatMap((turn) => turn.readLagsMs);
      const readLag = readLagOf(latenciesMs, readLagsMs, (index) => outcomes[index] === 'timeout');
      const sentLate = gradeSendLag(p99(turns.flatMap((turn) => turn.lagsMs)) ?? 0, answeredMs) === 'spoiled';
      if (!sentLate && gradeReadLag(readLag, answeredMs) !== 'spoiled') continue;
      const spoilingMs = sentLate ? SPOILING_LAG_MS : readLag.maxMs / 2;
      turns.forEach((turn, round) => {
        const lagsMs = sentLate ? turn.lagsMs : turn.readLagsMs;
        late[round] = (late[round] ?? 0) + lagsMs.filter((ms) => ms > spoilingMs).length;
      });
    }
    if (late.length === 0) return null;
    const round = late.indexOf(late.reduce((most, calls) => Math.max(most, calls)));
    const [turns] = this.#turns.values();
    return { round, attempt: (turns?.[round]?.attempt ?? 0) + 1 };
  }
}
