import { readingOf } from '../../engine/ask.js';
import { type Cell, planGroup } from '../../engine/plan.js';
import { recorder } from '../../engine/recorder.js';
import { Requests } from '../../engine/requests.js';
import type { Session } from '../../engine/session.js';
import { openLink } from '../../engine/turn-sockets.js';
import { type Call, UNSCORED } from '../../load/call.js';
import { systemClock } from '../../load/clock.js';
import { type Schedule, WHOLE } from '../../load/schedule.js';
import { LOAD_LIMITS, type Load } from '../../scenario/load.js';
import type { Link } from '../../sender/sender.js';
import type { TurnHandle } from '../../sender/turn-handle.js';
import type { CallRecord } from '../../store/call-record.js';
import { type CallsEvent, callSchema, type SourceEvent } from './events.js';
import { scheduleFor } from './schedule.js';
import type { Source } from './sources.js';

type Key = readonly (string | number)[];

/** The cell that a source would be if it were measured, which gives it the same defaults. It has no cap. */
export function cellFor({ entry: { rate, timeout }, target, workload }: Source, beside: Load): Cell {
  const own = { ...workload, arrivals: undefined, load: { ...beside, timeout } };
  const options = { rate, concurrency: LOAD_LIMITS.concurrency, load: { passes: 1 } };
  return planGroup(own, [target], 0, options).cells[0] as Cell;
}

/** Sends one source, open-loop, from `begin` until `end`. Its texts are never seen twice, so that it primes no cache. */
export class Feed {
  readonly facts: Omit<SourceEvent, 'cell' | 'source'>;
  readonly cell: Cell;
  readonly #requests: Requests;
  #link: Link | null = null;
  #turns: TurnHandle[] = [];
  #records: CallRecord[] = [];
  #planned = 0;

  constructor(
    private readonly session: Session,
    source: Source,
    beside: Cell['group'],
  ) {
    this.cell = cellFor(source, beside.load);
    const { arm, workload, rate, timeoutMs } = this.cell.plan;
    const arrivals = source.entry.arrivals ?? (beside.arrivals.kind === 'poisson' ? 'poisson' : 'even');
    this.facts = { arm, workload, rate, arrivals, timeoutMs };
    this.#requests = new Requests(source.target, source.workload.items, beside.load.cache);
    this.#requests.prepareUnscored();
  }

  /** Whether a call that counts has yet to end. */
  get isScoring(): boolean {
    return this.#records.length < this.#planned;
  }

  /** Starts load that does not count, and that goes on until `score` takes over. */
  async begin(key: Key): Promise<void> {
    const { sender } = this.session;
    sender.ship(this.#requests);
    const link = openLink(sender, this.cell, this.#requests, WHOLE);
    this.#link = link;
    await link.opened;
    this.#send(link, scheduleFor(this.facts, 0, 0, [...key, 'lead']), systemClock.now());
  }

  /** The calls that are due in `spanMs` from `startAt` count. The same key gives the same times and items. */
  score(startAt: number, spanMs: number, key: Key, firstItem: number): void {
    if (!this.#link) return;
    for (const turn of this.#turns) turn.stop();
    const schedule = scheduleFor(this.facts, Math.max(0, startAt - systemClock.now()), spanMs, key);
    this.#planned = schedule.dueMs.length;
    this.#send(this.#link, schedule, startAt, firstItem);
  }

  /** Sends no more, and gives the calls that are out `drainMs` to end; by default, until their timeout. */
  stop(drainMs?: number): void {
    for (const turn of this.#turns) turn.stop(drainMs);
  }

  async end(): Promise<Pick<CallsEvent, 'calls' | 'abandoned'>> {
    this.stop();
    const results = await Promise.all(this.#turns.map(({ done }) => done));
    const calls = this.#records.map((record) => callSchema.parse(record));
    this.close();
    return { calls, abandoned: results.reduce((sum, { abandoned }) => sum + abandoned, 0) };
  }

  close(): void {
    this.stop(0);
    void this.#link?.close();
    [this.#link, this.#turns, this.#records, this.#planned] = [null, [], [], 0];
  }

  /** It cannot be used again. */
  drop(): void {
    this.session.sender.drop(this.#requests);
  }

  #send(link: Link, schedule: Schedule, startAt: number, firstItem = 0): void {
    const { plan, target, group } = this.cell;
    const { items } = group.workload;
    const { secrets } = this.session.loaded;
    const setting = { plan, guardrail: target.guardrail, round: 0, attempt: 0, itemCount: items.length };
    const toRecord = recorder({ ...setting, secrets, includeText: false });
    const records = this.#records;
    const onCall = (call: Call): void => {
      if (call.seq !== UNSCORED)
        records.push(toRecord(call, this.#requests.unscoredItem(firstItem + call.seq), readingOf(call)));
    };
    const { concurrency: cap, timeoutMs } = plan;
    const turn = this.session.sender.plan(
      link,
      this.#requests,
      { schedule, cap, timeoutMs, pacing: group.load.pacing, texts: { unseenFrom: firstItem } },
      { onCall, prolonged: () => true },
    );
    turn.start(startAt);
    this.#turns.push(turn);
  }
}
