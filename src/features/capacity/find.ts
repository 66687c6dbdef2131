import { InputError } from '../../base/errors.js';
import { duration, figure, plural, setting } from '../../base/format.js';
import { listOf } from '../../base/lists.js';
import { plannedMs } from '../../engine/measure.js';
import type { Group } from '../../engine/plan.js';
import type { Session } from '../../engine/session.js';
import { systemClock } from '../../load/clock.js';
import type { Features } from '../../product/feature.js';
import { loadScenario, type RunResult, runExperiment, type ScenarioSource } from '../../product/measuring.js';
import { sloWords, value } from '../../render/estimate-text.js';
import { limitsOf, sloOf } from '../../scenario/metrics.js';
import type { LoadedScenario } from '../../scenario/read.js';
import { type Bounds, tidy } from '../../stats/rate-search.js';
import { crossingOf, ENDS, withEarlier } from './estimate.js';
import { type EndReason, type SearchEvent, searchEndEvent, searchEvent, stepEvent } from './events.js';
import { callShortfalls, forecast, forecastWords, itemShortfalls, roughly, SLACK, timeKeeper } from './forecast.js';
import { type CapacityOptions, checkOptions } from './options.js';
import { idleMsOf, planStep, type Search } from './plan-step.js';
import { runStep, type StepResult } from './run-step.js';
import { nextStep } from './search.js';
import { boundsOf } from './sizing.js';
import type { Step, Trial } from './trial.js';

/** Blocks vary a little from step to step, so a confirmation plans for fewer timed calls than the last step had. */
const TIMED_MARGIN = 0.95;

/** An arm that is only another's baseline adds no latency, so it has no search of its own. */
function searchesOf({ targets, workloads, loaded }: Session, holdMs: number | undefined): Search[] {
  const { seed, slo } = loaded.scenario;
  return targets
    .filter(({ arm }) => arm.baseline !== undefined || !targets.some((other) => other.arm.baseline === arm.name))
    .flatMap((target) =>
      workloads.flatMap((workload) =>
        listOf(workload.load.concurrency).map((concurrency) => ({ target, workload, concurrency })),
      ),
    )
    .map((search, index) => {
      const baseline = targets.find(({ name }) => name === search.target.arm.baseline);
      return { ...search, index, baseline, seed, holdMs, slo: sloOf(slo) };
    });
}

function stepWords({ rate, step, result, missed }: Trial, { figures, stopped }: StepResult): string {
  const why = missed.length > 0 ? ` (${missed.join(', ')}${stopped ? '; stopped early' : ''})` : '';
  const times = `p50 ${value(figures.addedMs?.p50, figure)}, p99 ${value(figures.addedMs?.p99, figure)} ms`;
  return `${step === 'search' ? 'Step at' : 'Confirmation at'} ${setting(rate)}/s: ${result}${why}; added ${times} in ${plural(figures.calls, 'call')}`;
}

function estimateWords(trials: readonly Trial[]): string {
  const crossing = crossingOf(trials);
  if (!crossing) return '';
  const [low, middle, high] = [ENDS.low, 0.5, ENDS.high].map((chance) => setting(tidy(crossing.rateAt(chance))));
  return `; so far ${middle}/s (${low} to ${high})`;
}

/** An overloaded step overruns its schedule by the backlog that it has to drain. */
const withDrainMs = (groups: readonly Group[]): number =>
  plannedMs(groups) + Math.min(plannedMs(groups), groups[0]?.cells[0]?.plan.timeoutMs ?? 0);

/** `reserveMs` of the time that is left is kept for the searches after this one. */
async function runSearch(
  features: Features,
  session: Session,
  search: Search,
  given: Partial<Bounds>,
  reserveMs: number,
  revise: (leftMs: number) => void,
): Promise<EndReason> {
  const bounds = boundsOf(idleMsOf(search), given);
  const trials: Trial[] = [];
  let timedShare = 1;
  const groupOf = (step: Step): Group => planStep(search, step, trials.length + 1, timedShare);
  const hasTime = (steps: readonly Step[]): boolean => session.hasTimeFor(withDrainMs(steps.map(groupOf)) + reserveMs);
  for (let step = nextStep(trials, bounds, hasTime); step; step = nextStep(trials, bounds, hasTime)) {
    if (!hasTime([step])) return 'max-time';
    revise(forecast(search, given, trials).searchMs);
    const group = groupOf(step);
    if (step.step === 'confirm')
      session.progress.note(`Confirming ${setting(step.rate)}/s, for about ${roughly(plannedMs([group]))}`);
    const result = await runStep(session, search, group, features);
    const { figures, stopped } = result;
    const trial = withEarlier({ ...step, ...result.trial }, trials);
    trials.push(trial);
    session.recording.event(stepEvent, { search: search.index, cell: figures.id, stopped });
    session.progress.note(stepWords(trial, result) + estimateWords(trials));
    if (!result.recovered) return 'no-recovery';
    if (search.baseline && trial.result === 'pass' && figures.addedCalls)
      timedShare = (TIMED_MARGIN * figures.addedCalls) / figures.calls;
  }
  return 'done';
}

async function runSearches(
  features: Features,
  session: Session,
  searches: readonly Search[],
  options: CapacityOptions,
  plan: SearchEvent['plan'],
): Promise<void> {
  const boundsFor = (search: Search): Bounds => boundsOf(idleMsOf(search), options);
  const likelyMs = (search: Search): number => forecast(search, options).likelyMs;
  const totalMs = (some: readonly Search[]): number => some.reduce((sum, search) => sum + likelyMs(search), 0);
  for (const search of searches) {
    const { index, target, workload, concurrency, slo } = search;
    const { maxRate } = boundsFor(search);
    const facts = { search: index, arm: target.name, workload: workload.name, concurrency, slo, maxRate };
    session.recording.event(searchEvent, { ...facts, fitted: true, plan });
  }
  const { maxTimeMs } = options;
  const plannedTotalMs = totalMs(searches);
  const limit = maxTimeMs === undefined ? '' : `; it stops within ${duration(maxTimeMs)}`;
  session.progress.note(
    `Plan: ${plural(searches.length, 'search', 'searches')} for ${sloWords(searches[0]?.slo ?? {})}, about ${roughly(plannedTotalMs)}${limit}.`,
  );

  const startedAt = systemClock.now();
  const keeper = timeKeeper(plannedTotalMs, maxTimeMs);
  const revise = (leftMs: number): void => {
    const words = keeper(systemClock.now() - startedAt, leftMs);
    if (words) session.progress.note(words);
  };

  for (const search of searches) {
    // An arm that railgauge starts has its check calls only now.
    const [cell] = planStep(search, { step: 'search', rate: 1 }, 0).cells.slice(-1);
    if (cell && !search.target.checked) await session.arms.bringUp(cell);
    const expected = forecast(search, options);
    for (const words of [forecastWords(search, expected), ...callShortfalls(search, expected)])
      session.progress.note(words);
    // When the time is short, each search gets its share of it.
    const laterMs = totalMs(searches.slice(search.index + 1));
    const reserveMs = laterMs * Math.min(1, (maxTimeMs ?? 0) / plannedTotalMs);
    const reason = await runSearch(features, session, search, options, reserveMs, (leftMs) =>
      revise(leftMs + laterMs / SLACK),
    );
    if (reason === 'max-time')
      session.progress.note(
        `${search.target.name} on ${search.workload.name}: its next step would not end within --max-time.`,
      );
    session.recording.event(searchEndEvent, { search: search.index, reason });
  }
}

/** For each arm, workload and cap, finds the highest rate that meets the scenario's `slo`, and writes the run folder. */
export async function findCapacity(
  features: Features,
  loaded: LoadedScenario,
  options: CapacityOptions,
): Promise<RunResult> {
  const plan = checkOptions(options);
  if (limitsOf(loaded.scenario.slo ?? {}).length === 0)
    throw new InputError('no SLO is set; add "slo: {p99: 100ms}" to the scenario, or pass --slo p99=100ms.');
  return runExperiment(features, loaded, { ...options, kind: 'capacity' }, (session) => {
    const searches = searchesOf(session, options.holdMs);
    for (const words of new Set(searches.flatMap(itemShortfalls))) session.progress.note(words);
    return () => runSearches(features, session, searches, options, plan);
  });
}

/** Searches for the highest rate that meets the scenario's `slo`; the answers are in `summary.capacity`. */
export async function capacity(
  features: Features,
  scenario: ScenarioSource,
  options: CapacityOptions = {},
): Promise<RunResult> {
  return findCapacity(features, await loadScenario(features, scenario), options);
}
