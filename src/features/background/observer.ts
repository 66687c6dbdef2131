import { setTimeout as sleep } from 'node:timers/promises';
import { listed } from '../../base/words.js';
import type { Observer, PlannedTurn, TurnPlace } from '../../engine/observer.js';
import { type Cell, type Group, meanTokens } from '../../engine/plan.js';
import type { Session } from '../../engine/session.js';
import { systemClock } from '../../load/clock.js';
import type { Load } from '../../scenario/load.js';
import type { CellPlan } from '../../store/manifest.js';
import { rulesOf } from '../../store/purpose.js';
import { callsEvent, sourceEvent, sourceWords } from './events.js';
import { cellFor, Feed } from './feed.js';
import { type Source, sourcesOf } from './sources.js';

/** A source runs alone for as long as a turn, or until it has had both this time and these calls. */
const ALONE = { ms: 15_000, calls: 100 };
/** Lets the sockets that were just opened settle. */
const LEAD_IN_MS = 10;
const INTERRUPT_DRAIN_MS = 2000;
const POLL_MS = 20;

/** What a guardrail costs the sources is asked only of a cell that is reported, and not among faults. */
const needsAlone = (plan: CellPlan): boolean => rulesOf(plan).reported && plan.fault === undefined;

const aloneMs = (cells: readonly Cell[], spanMs: number): number =>
  Math.min(spanMs, Math.max(ALONE.ms, ...cells.map(({ plan }) => (1000 * ALONE.calls) / plan.rate)));

const warmupMs = (cells: readonly Cell[]): number => Math.max(0, ...cells.map(({ plan }) => plan.warmupMs));

/** The time that the sources add to a turn of one of so many cells: their warm-up, their draining and their time alone. */
function asideMs(sources: readonly Source[], load: Load, plan: CellPlan, turns: number): number {
  const cells = sources.map((source) => cellFor(source, load));
  const drainMs = 2 * Math.max(...sources.map(({ target, workload }) => target.expectedMs(meanTokens(workload))));
  const spanMs = (1000 * plan.calls) / plan.rounds / plan.rate;
  const ownMs = needsAlone(plan) ? warmupMs(cells) + aloneMs(cells, spanMs) + drainMs : 0;
  return Math.max(0, warmupMs(cells) - plan.warmupMs) + drainMs + ownMs / turns;
}

/** Sends `load.background` through every turn, and once in each round by itself. */
class Background implements Observer {
  readonly sendsLoad = true;
  /** By the workload's load, which a part of that workload shares. */
  readonly #sources = new Map<Load, Source[]>();
  readonly #announced = new Set<string>();
  readonly #ranAlone = new Set<string>();
  #held: { sources: Source[]; feeds: Feed[] } = { sources: [], feeds: [] };
  #turn: PlannedTurn | null = null;

  constructor(private readonly session: Session) {
    for (const workload of session.workloads) {
      const sources = sourcesOf(session, workload);
      this.#sources.set(workload.load, sources);
      if (sources.length === 0) continue;
      workload.asideMs = (plan, _, turns) => asideMs(sources, workload.load, plan, turns);
      const words = sources.map(({ entry, workload }) => sourceWords({ ...entry, workload: workload.name }));
      workload.marks = { ...workload.marks, beside: listed(words, words.length) };
    }
    session.signal.addEventListener('abort', () => {
      for (const feed of this.#held.feeds) feed.stop(INTERRUPT_DRAIN_MS);
    });
  }

  async ready(): Promise<void> {
    const { arms, targets, progress } = this.session;
    for (const target of new Set([...this.#sources.values()].flat().map((source) => source.target))) {
      await arms.checkAside(target);
      const isWanted = targets.length === 1 || targets.some(({ arm }) => arm.baseline === target.name);
      if (targets.includes(target) && !isWanted)
        progress.note(`${target.name} is background load and has cells too. For the first alone, set measure: false.`);
    }
  }

  async beforeTurn(turn: PlannedTurn): Promise<void> {
    const { cell, place, schedule, logged } = turn;
    const { recording, signal } = this.session;
    const feeds = this.#feedsFor(cell.group);
    if (feeds.length === 0) return;
    if (logged && !this.#announced.has(place.cell)) {
      this.#announced.add(place.cell);
      for (const [source, { facts }] of feeds.entries())
        recording.event(sourceEvent, { cell: place.cell, source, ...facts });
    }
    const round = `${cell.group.id} ${place.round} ${place.attempt}`;
    if (logged && needsAlone(cell.plan) && !this.#ranAlone.has(round)) {
      this.#ranAlone.add(round);
      await this.#runAlone(turn);
    }
    await this.#begin(turn);
    await sleep(Math.max(0, warmupMs(feeds.map((feed) => feed.cell)) - schedule.leadMs), null, { signal });
    this.#turn = turn;
  }

  turnStarted({ startAt }: { startAt: number }): void {
    if (this.#turn) this.#score(this.#turn, startAt, this.#turn.schedule.spanMs);
  }

  /** The guardrail's load goes on until the sources' scored calls have ended, or the last of them would have it easy. */
  prolongs(): boolean {
    return this.#held.feeds.some(({ isScoring }) => isScoring);
  }

  async afterTurn(): Promise<void> {
    const turn = this.#turn;
    this.#turn = null;
    if (turn) await this.#end(turn.logged ? turn.place : null, false);
  }

  close(): void {
    for (const feed of this.#held.feeds) feed.close();
  }

  /** Only one workload's requests are held at a time, since long payloads fill memory. */
  #feedsFor(group: Group): Feed[] {
    const sources = this.#sources.get(group.workload.load) ?? [];
    if (sources !== this.#held.sources) {
      for (const feed of this.#held.feeds) feed.drop();
      this.#held = { sources, feeds: sources.map((source) => new Feed(this.session, source, group)) };
    }
    return this.#held.feeds;
  }

  #keyOf({ cell, place }: PlannedTurn, source: number): (string | number)[] {
    return [...cell.group.key, 'background', source, place.round];
  }

  async #begin(turn: PlannedTurn): Promise<void> {
    this.session.signal.throwIfAborted();
    await Promise.all(this.#held.feeds.map((feed, source) => feed.begin(this.#keyOf(turn, source))));
  }

  #score(turn: PlannedTurn, startAt: number, spanMs: number): void {
    const { plan } = turn.cell;
    for (const [source, feed] of this.#held.feeds.entries()) {
      // Each round goes on through the items from about where the last one ended.
      const perRound = Math.ceil((feed.facts.rate * plan.calls) / plan.rounds / plan.rate);
      feed.score(startAt, spanMs, this.#keyOf(turn, source), turn.place.round * perRound);
    }
  }

  async #runAlone(turn: PlannedTurn): Promise<void> {
    const { signal } = this.session;
    const cells = this.#held.feeds.map(({ cell }) => cell);
    await this.#begin(turn);
    this.#score(turn, systemClock.now() + LEAD_IN_MS + warmupMs(cells), aloneMs(cells, turn.schedule.spanMs));
    while (this.prolongs()) await sleep(POLL_MS, null, { signal });
    await this.#end(turn.place, true);
  }

  async #end(place: TurnPlace | null, alone: boolean): Promise<void> {
    const results = await Promise.all(this.#held.feeds.map((feed) => feed.end()));
    for (const [source, result] of results.entries())
      if (place) this.session.recording.event(callsEvent, { ...place, source, alone, ...result });
  }
}

export const backgroundObserver = (session: Session): Observer => new Background(session);
