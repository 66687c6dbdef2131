import { createGuardrail } from '../../src/guardrails/create.js';
import { Reply } from '../../src/load/reply.js';

export const arm = (options: Record<string, unknown> = {}) =>
  createGuardrail({ api: 'chat', url: 'http://127.0.0.1:1', ...options });

export const json = (body: unknown, status = 200, atMs = 5) =>
  Reply.of(
    status,
    ['Content-Type', 'application/json'],
    [{ bytes: Buffer.from(typeof body === 'string' ? body : JSON.stringify(body)), atMs }],
  );

export const completion = (content: string | null, choice: object = {}, rest: object = {}) => ({
  choices: [{ index: 0, message: { role: 'assistant', content }, finish_reason: 'stop', ...choice }],
  ...rest,
});

export const delta = (fields: object, choice: object = {}) => ({ choices: [{ index: 0, delta: fields, ...choice }] });

export const event = (data: unknown) => `data: ${typeof data === 'string' ? data : JSON.stringify(data)}\n\n`;

export const END = event(delta({}, { finish_reason: 'stop' })) + event('[DONE]');

/** A stream whose pieces arrive 10 ms apart, the first at 10 ms. */
export const stream = (...pieces: (string | Buffer)[]) =>
  Reply.of(
    200,
    ['content-type', 'text/event-stream; charset=utf-8'],
    pieces.map((piece, index) => ({ bytes: Buffer.from(piece), atMs: 10 * (index + 1) })),
  );
