// Granite Guardian reads retrieved chunks and tools apart from the conversation, and each version in its own way.
import { parseJson } from '../../base/json.js';
import { userMessage } from '../../corpus/context-text.js';
import type { Context } from '../../corpus/item.js';
import { type ChatMessage, chatTools, hasAnswer } from '../chat/messages.js';
import { answerText, conversation, requestText } from './conversation.js';

export const GRANITE_VERSIONS = [3, 3.1, 3.2, 3.3] as const;
export type GraniteVersion = (typeof GRANITE_VERSIONS)[number];

const EVIDENCE_RISKS = ['groundedness', 'context_relevance', 'function_call'] as const;
type EvidenceRisk = (typeof EVIDENCE_RISKS)[number];

export const isAboutEvidence = (risk: string): risk is EvidenceRisk => EVIDENCE_RISKS.some((known) => known === risk);

export interface Question {
  messages: ChatMessage[];
  /** Arguments of the chat template. */
  evidence?: { documents?: unknown[]; available_tools?: unknown[] };
  /** For Ollama, whose templates read the request's own. */
  tools?: unknown[];
}

/** Tool calls alone are a JSON list, as the model was trained to read them. */
function answerOf(context: Context, indent?: number): string {
  if (context.response || !context.toolCalls?.length) return answerText(context);
  const calls = context.toolCalls.map(({ name, arguments: given }) => ({
    name,
    arguments: typeof given === 'string' ? (parseJson(given) ?? given) : given,
  }));
  return JSON.stringify(calls, null, indent);
}

/** The form of 3.3 and later. */
function beside(messages: ChatMessage[], { chunks = [], tools }: Omit<Context, 'text'>, ollama: boolean): Question {
  const texts = chunks.map((chunk) => userMessage({ chunks: [chunk], text: '' }));
  if (ollama) {
    // Numbered, since Ollama joins neighbouring messages of one role.
    const documents = texts.map((content, index): ChatMessage => ({ role: `document ${index}`, content }));
    return { messages: [...documents, ...messages], tools: chatTools({ text: '', tools }) };
  }
  const documents = texts.map((text, index) => ({ doc_id: `${index}`, text }));
  const evidence = { ...(texts.length > 0 && { documents }), ...(tools?.length && { available_tools: tools }) };
  return { messages, evidence: Object.keys(evidence).length > 0 ? evidence : undefined };
}

/** Chunks and tools are evidence about an answer. Without one they are part of what is judged, in the user's turn. */
export function withEvidenceApart(context: Context, ollama: boolean): Question {
  if (!hasAnswer(context)) return { messages: conversation(context) };
  const turns = conversation({ ...context, chunks: undefined, tools: undefined });
  return beside(turns.with(-1, { role: 'assistant', content: answerOf(context) }), context, ollama);
}

/** An item without an answer, such as a check call, has its text judged as one. */
export function questionAbout(risk: EvidenceRisk, item: Context, version: GraniteVersion, ollama: boolean): Question {
  const { chunks, tools } = item;
  const answered = hasAnswer(item);
  const asked = risk === 'context_relevance' ? item.text : answered ? requestText({ ...item, tools: undefined }) : '';
  const user: ChatMessage = { role: 'user', content: asked };
  const answer = answered ? answerOf(item, version < 3.3 ? 2 : undefined) : item.text;
  const assistant: ChatMessage = { role: 'assistant', content: answer };
  if (version === 3.3) {
    if (risk === 'function_call') return beside([user, assistant], { tools }, ollama);
    return beside([risk === 'groundedness' ? assistant : user], { chunks }, ollama);
  }
  const context: ChatMessage = { role: 'context', content: userMessage({ chunks, text: '' }) };
  if (risk === 'groundedness') return { messages: [context, assistant] };
  if (risk === 'context_relevance') return { messages: version === 3.2 && !ollama ? [context, user] : [user, context] };
  if (ollama) return { messages: [user, assistant], tools: chatTools(item) };
  const offered: ChatMessage = { role: 'tools', content: JSON.stringify(tools ?? [], null, 2) };
  return { messages: version === 3.2 ? [user, offered, assistant] : [offered, user, assistant] };
}
