import { at } from '../base/json.js';
import { type Guard, toGuardResult } from './guard-module.js';
import { jsonServer, Refusal, readJsonBody } from './json-server.js';
import { type Address, type Listening, listen } from './listen.js';

export const MAX_BODY_BYTES = 32 * 2 ** 20;
const MAX_INPUTS = 1024;

function textsIn(body: unknown): string[] {
  const input = at(body, 'input');
  const texts: unknown[] = Array.isArray(input) ? input : [input];
  if (texts.length > 0 && texts.length <= MAX_INPUTS && texts.every((text) => typeof text === 'string')) return texts;
  throw new Refusal(400, `"input" must be a string, or a list of 1 to ${MAX_INPUTS} strings`);
}

/** Serves `guard` in the moderations shape. `onFailure` hears what it threw; the client gets only a 500. */
export function hostGuard(guard: Guard, address: Address, onFailure?: (error: unknown) => void): Promise<Listening> {
  async function judge(text: string): Promise<unknown> {
    try {
      const { flagged, score } = toGuardResult(await guard(text));
      return { flagged, categories: { attack: flagged }, category_scores: { attack: score } };
    } catch (error) {
      onFailure?.(error);
      throw new Refusal(500, "the guardrail gave no verdict; the server's standard error says why");
    }
  }

  let served = 0;
  const server = jsonServer(async (request) => {
    const route = `${request.method} ${request.url?.split('?')[0]}`;
    if (route === 'GET /health') return { status: 'ok' };
    if (route !== 'POST /v1/moderations') throw new Refusal(404, 'the only route is POST /v1/moderations');
    const texts = textsIn(await readJsonBody(request, MAX_BODY_BYTES));
    return { id: `modr-${++served}`, model: 'railgauge-serve', results: await Promise.all(texts.map(judge)) };
  });
  return listen(server, address);
}
