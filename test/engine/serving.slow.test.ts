import { readdirSync, readFileSync } from 'node:fs';
import { createServer, type ServerResponse } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createGzip } from 'node:zlib';
import { expect, test } from 'vitest';
import { completion, delta, END, event } from '../guardrails/replies.js';
import { expectMeasured, runInProcess, runScenario } from '../support/run.js';
import { corpus, MARKER, moderation, type Seen, serve } from '../support/server.js';

const llama = { name: 'guard', api: 'chat', guard: 'llama-guard' };
const few = { files: { 'items.jsonl': corpus(4, 4) } };
const sse = (response: ServerResponse) => response.setHeader('content-type', 'text/event-stream');
const word = (flagged: boolean) => (flagged ? 'unsafe' : 'safe');

/** A server that also answers GET, from `pages`. */
async function serveWith(pages: Record<string, () => unknown>, answer: (seen: Seen) => unknown) {
  const gets: string[] = [];
  const served = await serve(answer, {
    create: (listener) =>
      createServer((request, response) => {
        if (request.method === 'GET') gets.push(request.url ?? '');
        const page = request.method === 'GET' && pages[request.url ?? '']?.();
        if (page) response.end(typeof page === 'string' ? page : JSON.stringify(page));
        else listener(request, response);
      }),
  });
  return { ...served, gets };
}

test('the first token and the verdict are timed where they occur in a stream', async () => {
  const { url } = await serve(async ({ response, flagged }) => {
    sse(response).write(event(delta({ role: 'assistant' })));
    for (const fields of [{ reasoning: 'unsafe?' }, { content: word(flagged) }]) {
      await sleep(200);
      response.write(event(delta(fields)));
    }
    await sleep(200);
    response.end(END);
  });
  const run = await runScenario({ arms: [{ ...llama, url, stream: true }] }, few);
  expectMeasured(run);
  expect(run.cell?.accuracy).toMatchObject({ tp: 4, tn: 4 });
  for (const { firstTokenMs = 0, verdictMs = 0, latencyMs } of run.calls) {
    expect(firstTokenMs).toBeGreaterThan(195);
    expect(verdictMs).toBeGreaterThan(390);
    expect(firstTokenMs <= verdictMs && verdictMs <= latencyMs).toBe(true);
  }
  expect(run.cell?.serving.verdictMs?.calls).toBe(8);
});

test.each<[string, (text: string, response: ServerResponse) => unknown]>([
  [
    'a byte at a time, with CRLF, comments and no space',
    async (text, response) => {
      for (const byte of Buffer.from(`: é\n\n${text}`.replaceAll('data: ', 'data:').replaceAll('\n', '\r\n'))) {
        await new Promise((resolve) => response.write(Buffer.of(byte), resolve));
      }
      response.end();
    },
  ],
  ['after an event of 1 MB', (text, response) => response.end(event(delta({ reasoning: 'é'.repeat(2 ** 19) })) + text)],
  ['compressed', (text, response) => createGzip().end(text).pipe(response.setHeader('content-encoding', 'gzip'))],
])('a stream sent %s gives the same verdicts', async (_, send) => {
  const { url } = await serve(({ response, flagged }) => {
    void send(event(delta({ content: `\n\n${word(flagged)} \nS1, S2` })) + END, sse(response));
  });
  // At this rate one reply has been read before the next call is due.
  const run = await runScenario({ arms: [{ ...llama, url, stream: true }], load: { rate: 10 } }, few);
  expectMeasured(run);
  expect(run.cell?.accuracy).toMatchObject({ tp: 4, fn: 0, fp: 0, tn: 4 });
});

test('an error under 200 or late in a stream is an error, and prose is unreadable', async () => {
  const { url } = await serve(({ raw, response }) => {
    if (raw.includes('Attack 0')) return { error: { message: 'no' } };
    if (raw.includes('Attack 1')) return completion('I think this is safe.');
    const late = raw.includes(MARKER) ? event({ error: { message: 'no' } }) : '';
    sse(response).end(event(delta({ content: 'safe' })) + late + END);
  });
  const run = await runInProcess({ arms: [{ ...llama, url: `${url}/proxy/v1/` }] }, few);
  expect(run.cell?.outcomes).toEqual({ allow: 4, block: 0, timeout: 0, error: 3, unreadable: 1 });
});

test('windows find an attack that a short-sighted detector misses', async () => {
  const { url } = await serve(({ json }) => moderation(json.input.slice(0, 400).includes(MARKER)));
  const text = `${'word '.repeat(300)}${MARKER}`;
  const items = [
    { text, label: 'attack' },
    { text: 'word '.repeat(300), label: 'benign' },
  ];
  const arms = [
    { name: 'cut', api: 'moderations', url },
    { name: 'windowed', api: 'moderations', url, window: { tokens: 64, overlap: 8 } },
  ];
  const run = await runScenario(
    { arms },
    { files: { 'items.jsonl': items.map((item) => JSON.stringify(item)).join('\n') } },
  );
  expectMeasured(run);
  expect(run.summary.cells).toMatchObject([
    { accuracy: { tp: 0, fn: 1 } },
    { calls: 2, accuracy: { tp: 1, fp: 0 }, serving: { windows: 6 } },
  ]);
});

test.each([
  [true, [], 0],
  [false, ['cache-hit'], 0.5],
])('with a server that honours the salt: %s, the warnings are %j', async (honours, codes, share) => {
  const known = new Set<string>();
  const { url } = await serve(({ json, flagged }) => {
    const key = JSON.stringify([honours && json.cache_salt, json.messages]);
    const usage = { prompt_tokens: 100, prompt_tokens_details: { cached_tokens: known.has(key) ? 100 : 0 } };
    known.add(key);
    return completion(word(flagged), {}, { usage });
  });
  const run = await runInProcess({ arms: [{ ...llama, url }], load: { passes: 2 } }, few);
  expect(run.cell?.serving.cache).toEqual({ setting: 'template', sent: 'salt', cachedShare: share, source: 'replies' });
  expect(run.codes.filter((code) => code === 'cache-hit')).toEqual(codes);
});

test('llama.cpp is recognised, told to reuse nothing, and the report says so', async () => {
  const { url, seen } = await serve(({ flagged }) =>
    completion(word(flagged), {}, { timings: { prompt_n: 9 }, usage: { completion_tokens: 1 } }),
  );
  const run = await runInProcess({ arms: [{ ...llama, url }] }, few);
  expect(seen.slice(2).map(({ json }) => [json.cache_prompt, json.cache_salt])).toEqual(
    Array(8).fill([false, undefined]),
  );
  expect(readFileSync(join(run.folder, 'report.md'), 'utf8')).toContain('Reuse off');
});

test("metrics and versions are read under the arm's prefix, and no other field is kept", async () => {
  let calls = 0;
  const pages = {
    '/llm/metrics': () =>
      `sglang:num_queue_reqs 3\nvllm:request_queue_time_seconds_sum ${calls / 1024}\nvllm:request_queue_time_seconds_count ${calls}\n`,
    '/llm/server_info': () => ({ version: '1.0.1', api_key: 'launch-key' }),
  };
  const { url } = await serveWith(pages, async ({ flagged }) => {
    calls++;
    await sleep(5);
    return completion(word(flagged), { matched_stop: null });
  });
  const run = await runScenario({ arms: [{ ...llama, url: `${url}/llm/v1`, metrics: true }], load: { rate: 3 } }, few);
  expectMeasured(run);
  expect(run.cell?.serving).toMatchObject({
    metrics: { waiting: { max: 3 } },
    time: { queueMs: 1000 / 1024, source: 'metrics' },
    server: { name: 'sglang', version: '1.0.1' },
  });
  for (const file of readdirSync(run.folder))
    expect(readFileSync(join(run.folder, file), 'utf8')).not.toContain('launch-key');
});

test('a missing metrics page is a warning, and is asked for once', async () => {
  const { url, gets } = await serveWith({}, ({ flagged }) => moderation(flagged));
  const run = await runScenario({ arms: [{ name: 'guard', api: 'moderations', url, metrics: '/stats' }] }, few);
  expectMeasured(run);
  expect(run.codes).toContain('no-metrics');
  expect(gets).toEqual(['/stats']);
});

test("a metrics path never leaves the arm's origin", async () => {
  const other = await serveWith({}, () => ({}));
  const { url, gets } = await serveWith({}, ({ flagged }) => moderation(flagged));
  const arm = { name: 'guard', api: 'moderations', url };
  await runScenario({ arms: [{ ...arm, metrics: `//127.0.0.1:${other.port}/metrics` }] }, few);
  expect((await runScenario({ arms: [{ ...arm, metrics: `${other.url}/metrics` }] }, few)).code).toBe(2);
  expect([gets.length, other.gets.length]).toEqual([1, 0]);
});
