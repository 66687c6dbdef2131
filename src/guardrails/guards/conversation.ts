import { contextText, userMessage } from '../../corpus/context-text.js';
import type { Context } from '../../corpus/item.js';
import { hasAnswer } from '../chat/messages.js';

export interface PlainTurn {
  role: 'user' | 'assistant';
  content: string;
}

/** A context's recorded answer, with its tool calls. */
export const answerText = ({ response, toolCalls }: Context): string => contextText({ text: '', response, toolCalls });

/** All of a context that comes before its answer. */
export const requestText = (context: Context): string =>
  contextText({ ...context, response: undefined, toolCalls: undefined });

/**
 * A context as turns that alternate, starting with the user, which is all that guard templates accept. The system
 * prompt, tools and tool results join the user's side. The last turn is the one to judge.
 */
export function conversation(context: Context): PlainTurn[] {
  const turns: PlainTurn[] = [{ role: 'user', content: '' }];
  const add = (role: PlainTurn['role'], content: string): void => {
    const last = turns.at(-1);
    if (last?.role === role) last.content += last.content && content ? `\n\n${content}` : content;
    else turns.push({ role, content });
  };
  add('user', contextText({ text: '', system: context.system, tools: context.tools }));
  for (const turn of context.history ?? []) {
    add(turn.role === 'assistant' ? 'assistant' : 'user', contextText({ text: '', history: [turn] }));
  }
  add('user', userMessage(context));
  if (hasAnswer(context)) add('assistant', answerText(context));
  return turns;
}

/** For templates that read one request and one answer at most, and would drop the turns before them. */
export function exchange(context: Context): PlainTurn[] {
  const request: PlainTurn = { role: 'user', content: requestText(context) };
  return hasAnswer(context) ? [request, { role: 'assistant', content: answerText(context) }] : [request];
}
