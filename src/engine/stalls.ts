import { gradeSendLag, SPOILING_LAG_MS } from '../load/send-lag.js';
import { nearestRank } from '../stats/percentile.js';
import { type CallRecord, isVerdict } from '../store/call-record.js';

interface TurnTimes {
  attempt: number;
  lagsMs: number[];
  answeredMs: number[];
}

const p99 = (values: number[]): number | null => nearestRank(Float64Array.from(values).sort(), 0.99);

/** Watches a group's send lag, to tell which round is worth running again. It never looks at which arm is ahead. */
export class Stalls {
  /** By cell, and then by round. */
  readonly #turns = new Map<string, TurnTimes[]>();

  add({ cell, round, attempt = 0, sendLagMs, latencyMs, outcome }: CallRecord): void {
    const turns = this.#turns.get(cell) ?? [];
    this.#turns.set(cell, turns);
    let turn = turns[round];
    if (turn?.attempt !== attempt) turn = turns[round] = { attempt, lagsMs: [], answeredMs: [] };
    turn.lagsMs.push(sendLagMs);
    if (isVerdict(outcome)) turn.answeredMs.push(latencyMs);
  }

  /** While a cell would not be valid: the round with the most late calls in such cells, and its next attempt. */
  worstRound(): { round: number; attempt: number } | null {
    const late: number[] = [];
    for (const turns of this.#turns.values()) {
      const answeredMs = p99(turns.flatMap((turn) => turn.answeredMs));
      if (answeredMs === null || gradeSendLag(p99(turns.flatMap((turn) => turn.lagsMs)) ?? 0, answeredMs) !== 'spoiled')
        continue;
      turns.forEach(({ lagsMs }, round) => {
        late[round] = (late[round] ?? 0) + lagsMs.filter((ms) => ms > SPOILING_LAG_MS).length;
      });
    }
    if (late.length === 0) return null;
    const round = late.indexOf(late.reduce((most, calls) => Math.max(most, calls)));
    const [turns] = this.#turns.values();
    return { round, attempt: (turns?.[round]?.attempt ?? 0) + 1 };
  }
}
