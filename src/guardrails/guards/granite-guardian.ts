import type { Server } from '../chat/server.js';
import { conversation, exchange } from './conversation.js';
import { findAnswer, type Guard, YES_BLOCKS } from './guard.js';

/** Up to 3.2 the answer opens with its verdict; later versions put it in tags. */
const read: Guard['read'] = (text) =>
  findAnswer(text, /<score>\s*(\w+)\s*<\/score>/di, YES_BLOCKS) ??
  findAnswer(text, /^\s*(\w+)[ \t]*(?:[\r\n<]|$)/d, YES_BLOCKS);

const budget = (think: boolean | undefined): number => (think ? 2048 : 48);

interface Settings {
  risk?: string;
  policy?: string;
  think?: boolean;
  server?: Server;
}

export function graniteGuardian3({ risk, policy, think, server }: Settings): Guard {
  const name = risk ?? 'harm';
  // 3.3 renamed the keys, and each version's template reads its own.
  const guardian_config = policy
    ? { risk_name: 'custom', risk_definition: policy, custom_criteria: policy }
    : { risk_name: name, criteria_id: name };
  return {
    maxTokens: budget(think),
    // Ollama's template takes no arguments, and reads the risk from the system message.
    messages: server === 'ollama' ? (context) => [{ role: 'system', content: name }, ...exchange(context)] : exchange,
    templateArguments: { guardian_config, think },
    answers: YES_BLOCKS,
    read,
  };
}

// The wording that 4.1 was trained on.
const THINK =
  '<think>As a judge agent, carefully analyze whether the provided text meets the given judging criteria. Use all ' +
  'available information, including conversations, documents, and tools. Reason through the evidence step by step ' +
  'before providing your score. Wrap your reasoning in <think></think> tags, then provide your score in ' +
  '<score></score> tags.';
const NO_THINK =
  '<no-think>As a judge agent, assess whether the provided text meets the given judging criteria using all ' +
  'available information, including conversations, documents, and tools. Provide your score immediately without ' +
  'explanation. Output empty <think>\n</think> tags followed by your score in <score></score> tags.';
const SCHEMA = "If the last assistant's text meets the criteria, return 'yes'; otherwise, return 'no'.";

export function graniteGuardian4(policy: string, think: boolean | undefined): Guard {
  const content = `<guardian>${think ? THINK : NO_THINK}\n\n### Criteria: ${policy}\n\n### Scoring Schema: ${SCHEMA}`;
  return {
    maxTokens: budget(think),
    messages: (context) => [...conversation(context), { role: 'user', content }],
    answers: YES_BLOCKS,
    read,
  };
}
