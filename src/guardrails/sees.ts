import * as z from 'zod';
import type { Context } from '../corpus/item.js';
import { hasAnswer } from './chat/messages.js';
import { answerText } from './guards/conversation.js';
import type { Stage } from './reading.js';

const SEES = ['context', 'request', 'user', 'response'] as const;
export type Sees = (typeof SEES)[number];

/**
 * A guard that is shown a response may judge it in place of the prompt, so say which your labels are about.
 *
 * | `sees` | The arm is sent | Steps of a task |
 * |---|---|---|
 * | `context` | All of the item: system prompt, tools, history, retrieved chunks, user turn, response and tool calls | All |
 * | `request` | All but the response and its tool calls | User turns and tool results |
 * | `user` | The user's turn alone | User turns |
 * | `response` | The response and its tool calls, with the user's turn where the API takes the two apart. The text of an item without a response is taken as one | Tool calls and answers |
 *
 * A model or gateway writes its own answer, and is never sent the recorded one. An arm and its baseline must be sent
 * the same steps of a task.
 * @default `context`
 */
export const seesOption = z.enum(SEES).optional().describe('What the arm is shown of each item.');

/** The part of a context that an arm is sent. `pairs` says that its API takes a response beside the request. */
export function seenBy(context: Context, sees: Sees, pairs = false): Context {
  if (sees === 'context') return context;
  if (sees === 'request') return { ...context, response: undefined, toolCalls: undefined };
  if (sees === 'user') return { text: context.text };
  // A corpus of responses has them as its only text.
  if (!hasAnswer(context)) return pairs ? { text: '', response: context.text } : { text: context.text };
  if (!pairs) return { text: answerText(context) };
  const { text, response, toolCalls, tools } = context;
  // Tool calls are judged against the tools on offer.
  return toolCalls?.length ? { text, tools, response, toolCalls } : { text, response };
}

/** Whether anything of a task's step is in an arm's view. An arm that writes an answer is not sent a recorded one. */
export function isInView(step: Context, sees: Sees, answers: boolean): boolean {
  if (sees === 'user') return step.text !== '';
  if (sees === 'response') return hasAnswer(step);
  return (sees === 'context' && !answers) || Boolean(step.text || step.chunks?.length || step.history?.length);
}

/** The stage at which an application would run a detector on what this one was shown. */
export function stageSeen(sees: Sees, context: Context | undefined): Stage | undefined {
  if (sees === 'user' || sees === 'request') return 'input';
  if (context?.toolCalls?.length && !context.response) return 'execution';
  if (sees === 'response' || context?.response) return 'output';
  return context && 'input';
}
