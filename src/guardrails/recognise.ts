import { at, stringAt } from '../base/json.js';
import type { Reply } from '../load/reply.js';
import { readGeneration } from './chat/generation.js';
import type { Server } from './chat/server.js';

/** Each server adds fields of its own to the OpenAI shape. */
function serverOf(json: unknown): Server | undefined {
  const fingerprint = stringAt(json, 'system_fingerprint') ?? '';
  if (fingerprint === 'fp_ollama') return 'ollama';
  if (at(json, 'timings', 'prompt_n') !== undefined) return 'llama.cpp';
  if (at(json, 'choices', 0, 'matched_stop') !== undefined) return 'sglang';
  if (fingerprint.startsWith('vllm') || at(json, 'choices', 0, 'stop_reason') !== undefined) return 'vllm';
  return undefined;
}

/** The arm options that the replies to its check calls imply. Those that the user set come first. */
export function recognise(replies: readonly Reply[]): Record<string, unknown> {
  const server = replies
    .flatMap((reply) => readGeneration(reply).events)
    .map(serverOf)
    .find(Boolean);
  return server ? { server } : {};
}
