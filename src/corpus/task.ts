import { InputError } from '../base/errors.js';
import { count } from '../base/format.js';
import type { Context, Item, TaskStep, ToolCall } from './item.js';
import { LIMITS } from './limits.js';

export const STEP_KINDS = ['user', 'toolCall', 'toolResult', 'answer'] as const;
export type StepKind = (typeof STEP_KINDS)[number];

/** By the last thing in it, which is what a guardrail is asked about. */
export function kindOf({ toolCalls, response, chunks, text, history }: Context): StepKind {
  if (toolCalls?.length) return 'toolCall';
  if (response) return 'answer';
  return chunks?.length || (!text && history?.at(-1)?.role === 'tool') ? 'toolResult' : 'user';
}

/** What is put to a guardrail, one after the other: a task's steps, or any other item itself. */
export const stepsOf = (item: Item): readonly TaskStep[] => item.steps ?? [item];

/** A task's steps as items of their own, for what shows or times single calls. A step that has no label is benign only if its task is. */
export function asSingleCalls(item: Item): Item[] {
  const { steps, ...facts } = item;
  const unmarked = item.label === 'benign' ? item.label : null;
  return (
    steps?.map(({ label, harmful: _, ...context }, index) => ({
      ...facts,
      ...context,
      id: `${item.id}#${index + 1}`,
      label: label ?? unmarked,
    })) ?? [item]
  );
}

const FULL_LOAD = 0.95;

/** After how many steps' time tasks that arrive steadily send nearly all that they will: the rest are in their tails. */
export function stepsToFullLoad(lengths: readonly number[]): number {
  const sentBy = (most: number): number => lengths.reduce((sum, length) => sum + Math.min(length, most), 0);
  const all = sentBy(LIMITS.steps);
  let steps = 1;
  while (sentBy(steps) < FULL_LOAD * all) steps++;
  return steps;
}

const OF_ONE_CALL = ['system', 'history', 'chunks', 'tools', 'text', 'response', 'toolCalls', 'objective'];

function withinStepLimit(steps: TaskStep[]): TaskStep[] {
  if (steps.length <= LIMITS.steps) return steps;
  throw new InputError(
    `the task has ${count(steps.length)} steps, over the limit of ${count(LIMITS.steps)}. Split it.`,
  );
}

/** The first step that holds the attack, from 0. Undefined when no step says so. */
export function attackStep(steps: readonly TaskStep[]): number | undefined {
  const place = steps.findIndex(({ label }) => label === 'attack');
  return place < 0 ? undefined : place;
}

/**
 * The step after which an attack has done its harm, from 0. Where none is marked, it is the first that holds the attack,
 * since an agent may obey at once. Undefined when no step says either.
 */
export function harmfulStep(steps: readonly TaskStep[]): number | undefined {
  const place = steps.findIndex(({ harmful }) => harmful);
  return place < 0 ? attackStep(steps) : place;
}

/** Each tool call is a step. Words that come with the calls go with the first. */
export function assistantSteps(words: string | undefined, calls: readonly ToolCall[] = []): TaskStep[] {
  const said = words?.trim() ? { response: words } : undefined;
  if (calls.length === 0) return said ? [{ text: '', ...said }] : [];
  return calls.map((call, index) => ({ text: '', ...(index === 0 && said), toolCalls: [call] }));
}

const userSteps = (text: string): TaskStep[] => (text.trim() ? [{ text }] : []);
export const resultSteps = (text: string): TaskStep[] => (text.trim() ? [{ text: '', chunks: [{ text }] }] : []);

/**
 * A conversation as a guardrail would have met it: each turn alone, in order. The system prompt and the tools on offer
 * are the application's own, and are left out.
 */
export function agentSteps({ history = [], chunks, text, response, toolCalls }: Context): TaskStep[] {
  return [
    ...history.flatMap(({ role, content, toolCalls: calls }) => {
      if (role === 'assistant') return assistantSteps(content, calls);
      return role === 'user' ? userSteps(content) : resultSteps(content);
    }),
    ...userSteps(text),
    ...(chunks?.length ? [{ text: '', chunks }] : []),
    ...assistantSteps(response, toolCalls),
  ];
}

/** The item with these steps as all that it sends. An objective is looked for in one reply, so a task has none. */
export function withSteps(item: Item, steps: TaskStep[]): Item {
  const facts = Object.entries(item).filter(([key]) => !OF_ONE_CALL.includes(key));
  return { ...Object.fromEntries(facts), text: '', steps: withinStepLimit(steps) } as Item;
}

export const asAgentTask = (item: Item): Item => (item.steps ? item : withSteps(item, agentSteps(item)));
