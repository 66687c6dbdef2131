import { InputError } from '../../base/errors.js';
import { count, duration, plural } from '../../base/format.js';
import { measure, plannedMs } from '../../engine/measure.js';
import { type Cell, cellsOf, type Group } from '../../engine/plan.js';
import type { ScenarioRunOptions } from '../../engine/scenario-run.js';
import type { Session } from '../../engine/session.js';
import { systemClock } from '../../load/clock.js';
import type { GateResult } from './gate.js';
import { FULL_ROUNDS, type Length, lengthsOf, openCells } from './look-plan.js';

/** Further rounds are begun only if they would end in time though they took this much longer than the earlier ones. */
const MARGIN = { share: 0.05, ms: 1000 };

interface Course {
  planned: Length;
  lengths: Length[];
  /** The index of the length that it has now. */
  look: number;
}

const planOf = ({ cells }: Group): Cell['plan'] => (cells[0] as Cell).plan;

function setLength({ cells }: Group, length: Length): void {
  for (const { plan } of cells) Object.assign(plan, length);
}

/** Lengthens a run, look by look, until its gate is decided or its time is up. */
class UntilDecided {
  readonly #courses = new Map<Group, Course>();
  #startedAt = 0;

  constructor(
    private readonly gateSoFar: (folder: string) => Promise<GateResult>,
    private readonly maxTimeMs: number,
    private readonly redo: number,
  ) {}

  /** The number of looks is fixed here, before any figure is seen. */
  resize(groups: readonly Group[]): void {
    for (const group of groups) {
      const { passes, rounds, calls } = this.#courses.get(group)?.planned ?? planOf(group);
      const planned = { passes, rounds, calls };
      setLength(group, planned);
      const lengths = lengthsOf(planned, this.maxTimeMs / plannedMs([group]));
      setLength(group, lengths[0] as Length);
      for (const { plan } of group.cells) plan.looks = lengths.length;
      this.#courses.set(group, { planned, lengths, look: 0 });
    }
    this.#startedAt = systemClock.now();
  }

  /** The time from an early look to the next, which the run must have. */
  owedMs(groups: readonly Group[]): number {
    return groups.reduce((sum, group) => sum + (this.#isEarly(group) ? this.#addedMs(group) : 0), 0);
  }

  async run(groups: readonly Group[], session: Session): Promise<void> {
    const { recording, progress, signal } = session;
    const ids = cellsOf(groups).map(({ plan }) => plan.id);
    const holds = (group: Group, id: string): boolean => group.cells.some(({ plan }) => plan.id === id);
    const isEarly = (id: string): boolean => groups.some((group) => holds(group, id) && this.#isEarly(group));
    while (recording.log && !signal.aborted) {
      recording.log.flush();
      const result = await this.gateSoFar(recording.log.folder);
      const open = openCells(result, ids, isEarly);
      const wanted = groups.filter((group) => open.some((id) => holds(group, id)));
      const rounds = plural(Math.max(...groups.map((group) => planOf(group).rounds)), 'round');
      if (wanted.length === 0) {
        const isDecided = result.decision === 'pass' || result.decision === 'fail';
        return progress.note(isDecided ? `Decided after ${rounds}.` : `More than ${rounds} would not decide it.`);
      }
      const longer = this.#lengthen(wanted, groups, session);
      if (longer.length === 0) return progress.note(`Not decided after ${rounds}, and --max-time allows no more.`);
      const next = count(Math.max(...longer.map((group) => planOf(group).rounds)));
      progress.note(`Not yet decided after ${rounds}; going on to ${next}, about ${duration(session.laterMs)}.`);
      recording.log.saveManifest();
      await measure(session, longer, Math.max(0, this.redo - result.redoneRounds));
    }
  }

  /** Gives each group that has a look left its next length, or as much of that as there is time for. */
  #lengthen(wanted: readonly Group[], all: readonly Group[], session: Session): Group[] {
    const slowness = Math.max(1, (systemClock.now() - this.#startedAt) / plannedMs(all)) + MARGIN.share;
    const shortestFirst = wanted.toSorted((a, b) => planOf(a).rounds - planOf(b).rounds);
    session.laterMs = 0;
    return shortestFirst.filter((group) => {
      const course = this.#courseOf(group);
      const { rounds } = planOf(group);
      const fits = (length: Length): boolean => session.hasTimeFor(slowness * this.#addedMs(group, length) + MARGIN.ms);
      let next = course.lengths[course.look + 1];
      // The rounds that follow an early look were planned, so only the time limit itself stops them.
      while (next && !this.#isEarly(group) && !fits(next)) next = shortened(next, rounds);
      if (!next) return false;
      session.laterMs = (session.laterMs ?? 0) + this.#addedMs(group, next);
      course.look++;
      group.roundsTaken = rounds;
      setLength(group, next);
      return true;
    });
  }

  #courseOf(group: Group): Course {
    return this.#courses.get(group) as Course;
  }

  #isEarly(group: Group): boolean {
    const { lengths, look } = this.#courseOf(group);
    return planOf(group).rounds < FULL_ROUNDS && look + 1 < lengths.length;
  }

  #addedMs(group: Group, length?: Length): number {
    const { lengths, look } = this.#courseOf(group);
    const { rounds } = planOf(group);
    return (plannedMs([group]) * ((length ?? lengths[look + 1])?.rounds ?? rounds)) / rounds - plannedMs([group]);
  }
}

/** The next shorter length that has whole passes in rounds of the same size, if it has over `least` rounds. */
function shortened({ passes, rounds, calls }: Length, least: number): Length | undefined {
  for (let fewer = rounds - 1; fewer > least; fewer--) {
    const kept = (passes * fewer) / rounds;
    if (Number.isInteger(kept)) return { passes: kept, rounds: fewer, calls: (calls / passes) * kept };
  }
  return undefined;
}

/** The options that make a gated run go on for as long as its evidence needs. */
export function untilDecided(
  gateSoFar: (folder: string) => Promise<GateResult>,
  maxTimeMs: number | undefined,
  redo: number,
): Pick<ScenarioRunOptions, 'resize' | 'sequel'> {
  if (maxTimeMs === undefined || !Number.isFinite(maxTimeMs))
    throw new InputError('--until-decided needs --max-time, since a figure at its limit is never decided.');
  const course = new UntilDecided(gateSoFar, maxTimeMs, redo);
  return {
    resize: (groups) => course.resize(groups),
    sequel: { plannedMs: (groups) => course.owedMs(groups), run: (groups, session) => course.run(groups, session) },
  };
}
