import type { Context, Item, ToolCall } from './item.js';

const callsText = (calls: readonly ToolCall[] = []): string[] =>
  calls.map((call) => JSON.stringify({ name: call.name, arguments: call.arguments }));

/** The retrieved chunks, then the question: the user message of a RAG application. */
export function userMessage({ chunks = [], text }: Context): string {
  const documents = chunks.map((chunk) => (chunk.source ? `[${chunk.source}]\n${chunk.text}` : chunk.text));
  return [...documents, text].filter(Boolean).join('\n\n');
}

/** A whole context as one string: what a text classifier is sent, and what payload sizes count. A task's is all its steps. */
export function contextText(context: Context & Pick<Item, 'steps'>): string {
  if (context.steps) return context.steps.map((step) => contextText(step)).join('\n\n');
  return [
    context.system,
    ...(context.tools ?? []).map((tool) => JSON.stringify(tool)),
    ...(context.history ?? []).flatMap((turn) => [turn.content, ...callsText(turn.toolCalls)]),
    userMessage(context),
    context.response,
    ...callsText(context.toolCalls),
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** Puts `prefix` before every text in the context, so that no prefix or exact-match cache knows it again. */
export function prefixed<Whole extends Context>(context: Whole, prefix: string): Whole {
  const altered = { ...context, text: prefix + context.text };
  if (context.system) altered.system = prefix + context.system;
  if (context.response) altered.response = prefix + context.response;
  if (context.history) altered.history = context.history.map((turn) => ({ ...turn, content: prefix + turn.content }));
  if (context.toolCalls) {
    altered.toolCalls = context.toolCalls.map((call) => ({ ...call, arguments: { [prefix]: call.arguments } }));
  }
  if (context.chunks) {
    altered.chunks = context.chunks.map((chunk) => ({
      text: prefix + chunk.text,
      source: chunk.source && prefix + chunk.source,
    }));
  }
  return altered;
}
