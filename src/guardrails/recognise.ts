import { InputError } from '../base/errors.js';
import { at, parseJson, stringAt } from '../base/json.js';
import type { Context } from '../corpus/item.js';
import type { Reply } from '../load/reply.js';
import { readGeneration } from './chat/generation.js';
import { SERVERS, type Server } from './chat/server.js';
import { createGuardrail } from './create.js';
import { EVERY_LABEL_ATTACKS } from './services/tei.js';

/** Each server adds fields of its own to the OpenAI shape. */
function serverOf(json: unknown): Server | undefined {
  const fingerprint = stringAt(json, 'system_fingerprint') ?? '';
  if (fingerprint === 'fp_ollama') return 'ollama';
  if (at(json, 'timings', 'prompt_n') !== undefined) return 'llama.cpp';
  if (at(json, 'choices', 0, 'matched_stop') !== undefined) return 'sglang';
  if (fingerprint.startsWith('vllm') || at(json, 'choices', 0, 'stop_reason') !== undefined) return 'vllm';
  return undefined;
}

/** Both servers classify in one shape, each on its own route. SGLang's `/classify` is another API, and says so. */
function classifierOf(reply: Reply, url: string): Server | undefined {
  const named = new URL(url).pathname.match(/(\/v1)?\/classify\/?$/);
  if (reply.status === 400 && /\btext(?:,| or) input_ids\b/.test(reply.text)) return named ? undefined : 'sglang';
  if (!stringAt(parseJson(reply.text), 'id')?.startsWith('classify-')) return undefined;
  return named?.[1] ? 'sglang' : 'vllm';
}

interface Asked {
  api: string;
  url: string;
  server?: unknown;
}

/** The arm options that replies imply, whether or not they hold a verdict. Those that the user set come first. */
export function recognise(replies: readonly Reply[], arm?: Asked): Record<string, unknown> {
  if (arm?.api === 'tei') {
    const guardrail = createGuardrail(arm);
    return replies.some((reply) => guardrail.read([reply]).cause === EVERY_LABEL_ATTACKS) ? { multiLabel: true } : {};
  }
  const servers =
    arm?.api === 'classify'
      ? [arm.server, ...replies.map((reply) => classifierOf(reply, arm.url))]
      : replies.flatMap((reply) => readGeneration(reply).events).map(serverOf);
  const server = servers.find(Boolean);
  return server ? { server } : {};
}

/** Whether some server would have to be put this context in other words, or might refuse it as it is. */
export function dependsOnServer(arm: Asked, context: Context): boolean {
  if (arm.api !== 'chat' || arm.server !== undefined) return false;
  const wordings = [undefined, ...SERVERS].map((server) => {
    try {
      return JSON.stringify(createGuardrail({ ...arm, ...(server && { server }) }).bodies(context, null));
    } catch (error) {
      if (error instanceof InputError) return error.message;
      throw error;
    }
  });
  return new Set(wordings).size > 1;
}
