import type { Context } from '../../../src/corpus/item.js';
import { createGuardrail } from '../../../src/guardrails/create.js';
import { Reply } from '../../../src/load/reply.js';

const piece = (text: string, atMs: number) => ({ bytes: Buffer.from(text), atMs });

/** An arm, with what it sends and how it reads a reply. A string is sent as it is, anything else as JSON. */
export function arm(api: string, options: Record<string, unknown> = {}) {
  const guardrail = createGuardrail({ api, url: 'http://127.0.0.1:9000', ...options });
  return {
    ...guardrail,
    sent: (context: Context, salt: string | null = null) =>
      JSON.parse(JSON.stringify(guardrail.bodies(context, salt)[0])),
    reading(body: unknown, status = 200, headers: Record<string, string> = {}) {
      const text = typeof body === 'string' ? body : JSON.stringify(body);
      return guardrail.read([Reply.of(status, Object.entries(headers).flat(), [piece(text, 1)])]);
    },
    /** Event n, from 1, arrives after 10n ms. */
    streamReading(events: unknown[], headers: Record<string, string> = {}) {
      const pieces = events.map((event, index) =>
        piece(`data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`, 10 * (index + 1)),
      );
      const rawHeaders = Object.entries({ 'content-type': 'text/event-stream', ...headers }).flat();
      return guardrail.read([Reply.of(200, rawHeaders, pieces)]);
    },
  };
}

export const answer = (content: string) => ({ model: 'app', choices: [{ message: { role: 'assistant', content } }] });
export const delta = (content: string) => ({ choices: [{ delta: { content } }] });
