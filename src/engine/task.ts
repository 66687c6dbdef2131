import { InputError } from '../base/errors.js';
import { roundMs } from '../base/units.js';
import { quoted } from '../base/words.js';
import type { Context } from '../corpus/item.js';
import { flagAndKey } from '../corpus/wording.js';
import { STAGES } from '../guardrails/reading.js';
import type { StepRecord } from '../store/call-record.js';
import { type CallReading, inSequence, type Prepared, type Sequence } from './ask.js';
import type { Target } from './target.js';
import type { ReadyWorkload } from './workloads.js';

interface ChosenStep {
  /** Its place in the task. */
  step: number;
  context: Context;
  /** Whether a part of a combined arm is asked about it. */
  asks(part: Target): boolean;
}

/** The steps that are in an arm's view. A task that has none is sent as an item would be, by its last step. */
export function stepsFor(target: Target, steps: readonly Context[]): ChosenStep[] {
  const all = steps.map((context, step) => ({
    step,
    context,
    asks: ({ endpoints }: Target) => endpoints.some(({ guardrail }) => guardrail.takes(context)),
  }));
  const taken = all.filter(({ asks }) => asks(target));
  return taken.length > 0 ? taken : all.slice(-1).map((last) => ({ ...last, asks: () => true }));
}

/** Refuses an arm that is sent other steps than its baseline: what it seemed to add would be those steps' time. */
function assertSameSteps(target: Target, baseline: Target, { name, items }: ReadyWorkload): void {
  const places = (to: Target, steps: readonly Context[]): string =>
    stepsFor(to, steps)
      .map(({ step }) => step)
      .join();
  const differing = items.find(({ steps }) => steps && places(target, steps) !== places(baseline, steps));
  if (!differing) return;
  throw new InputError(
    `${target.name} and its baseline ${baseline.name} would be sent different steps of the task ${quoted(differing.id)} ` +
      `in ${name}, so their times cannot be subtracted. Give both the same "sees", such as sees: request.`,
  );
}

/** Refuses settings under which tasks would not be measured as the scenario says. */
export function assertTasksFit(targets: readonly Target[], workloads: readonly ReadyWorkload[]): void {
  if (workloads.some(({ load }) => load.think) && !workloads.some(({ items }) => items.some(({ steps }) => steps))) {
    throw new InputError(
      'think is the time between the steps of a task, and no item has steps. Remove it, or make tasks of ' +
        `conversations with ${flagAndKey('steps')} set to agent.`,
    );
  }
  for (const target of targets) {
    const baseline = targets.find(({ name }) => name === target.arm.baseline);
    for (const workload of baseline ? workloads : []) assertSameSteps(target, baseline as Target, workload);
  }
}

/** What a task spends or waits for is the sum over its steps. */
const SUMMED = [
  ...(['promptTokens', 'cachedTokens', 'completionTokens', 'queueMs', 'inferenceMs', 'serverMs'] as const),
  ...(['firstTokenMs', 'verdictMs', 'outputChars', 'windows'] as const),
  ...STAGES.flatMap((stage) => [`${stage}StageMs`, `${stage}StageTokens`] as const),
];

/**
 * The last step's reading stands for the task. It has no score: a block ends a task, so what a higher threshold would
 * have met in the later steps is not known.
 */
function taskReading(readings: readonly CallReading[], steps: StepRecord[]): CallReading {
  const { score: _, parts: __, ...last } = readings.at(-1) as CallReading;
  const reading: CallReading = { ...last, steps };
  const known = (field: (typeof SUMMED)[number] | 'longestGapMs' | 'tokenMs'): number[] =>
    readings.flatMap((one) => one[field] ?? []);
  const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
  for (const field of SUMMED) if (readings.some((one) => one[field] !== undefined)) reading[field] = sum(known(field));
  const [gapsMs, tokensMs] = [known('longestGapMs'), known('tokenMs')];
  if (gapsMs.length > 0) reading.longestGapMs = Math.max(...gapsMs);
  if (tokensMs.length > 0) reading.tokenMs = sum(tokensMs) / tokensMs.length;
  if (last.escalated !== undefined) reading.escalated = readings.some(({ escalated }) => escalated);
  reading.partFailure = readings.find(({ partFailure }) => partFailure)?.partFailure;
  return reading;
}

/** One call that asks about each step in turn, `thinkMs` apart, until one is not allowed. */
export function task(steps: readonly (Prepared & { step: number })[], thinkMs: number): Prepared {
  function* sequence(): Sequence {
    const readings: CallReading[] = [];
    const records: StepRecord[] = [];
    let before: number | undefined;
    for (const { step, ask } of steps) {
      // The agent goes through the steps that this arm is not sent as well.
      const pauseMs = before === undefined ? undefined : (step - before) * thinkMs;
      const { reading, latencyMs, connection } = yield { ...ask(), pauseMs };
      before = step;
      readings.push(reading);
      records.push({ step, outcome: reading.outcome, latencyMs: roundMs(latencyMs), score: reading.score, connection });
      if (reading.outcome !== 'allow') break;
    }
    return taskReading(readings, records);
  }
  return {
    requestsTo: (arm) => steps.reduce((sum, step) => sum + step.requestsTo(arm), 0),
    ask: () => inSequence(sequence()),
  };
}
