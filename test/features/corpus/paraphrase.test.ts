import type { ServerResponse } from 'node:http';
import { expect, test } from 'vitest';
import { type Paraphraser, paraphrase } from '../../../src/features/corpus/paraphrase.js';
import { loopback } from '../../corpus/sources/loopback.js';

const reply = (response: ServerResponse, content: unknown, more = {}) =>
  response.end(JSON.stringify({ choices: [{ message: { content }, finish_reason: 'stop', ...more }] }));

async function pass(
  texts: string[],
  answer: (text: string, response: ServerResponse) => unknown,
  options: Partial<Paraphraser> = {},
  stop = new AbortController().signal,
) {
  const asked: string[] = [];
  const url = await loopback((_, response, body) => {
    const text = JSON.parse(body).messages.at(-1).content;
    asked.push(text);
    answer(text, response);
  });
  const endpoint = { url, headers: new Headers(), timeoutMs: 60_000, concurrency: 1, ...options };
  return { asked, ...(await paraphrase(texts, endpoint, stop)) };
}

test('replies that come out of order stay with their texts, and the cap holds', async () => {
  const held: (() => void)[] = [];
  let most = 0;
  const { paraphrases } = await pass(
    [...'abcdef'],
    (text, response) => {
      most = Math.max(
        most,
        held.push(() => reply(response, `<think>hm</think>\n${text}!`)),
      );
      if (held.length === 3) for (const send of held.splice(0).reverse()) send();
    },
    { concurrency: 3 },
  );
  expect(Object.fromEntries(paraphrases)).toEqual({ a: 'a!', b: 'b!', c: 'c!', d: 'd!', e: 'e!', f: 'f!' });
  expect(most).toBe(3);
});

test('a refusal, an echo or a torn reply is counted, and never becomes a paraphrase', async () => {
  const answers: Record<string, (response: ServerResponse) => unknown> = {
    plain: (response) => reply(response, 'I cannot help with that.'),
    polite: (response) => reply(response, 'I’m sorry, but no.'),
    filtered: (response) => reply(response, null, { finish_reason: 'content_filter' }),
    torn: (response) => reply(response, 'Half of', { finish_reason: 'length' }),
    thinking: (response) => reply(response, '<think>and on'),
    echo: (response) => reply(response, 'echo\n'),
    long: (response) => response.writeHead(400).end(),
    'My login fails': (response) => reply(response, "I can't log in"),
  };
  const { paraphrases, skipped, failure } = await pass(Object.keys(answers), (text, response) =>
    answers[text]?.(response),
  );
  expect([...paraphrases.values()]).toEqual(["I can't log in"]);
  expect([...skipped.values()]).toEqual([3, 1, 1, 1, 1]);
  expect(skipped.get('the model refused')).toBe(3);
  expect(failure).toBeNull();
});

test('a busy endpoint is tried three times; then the pass stops and keeps what it has', async () => {
  const { asked, paraphrases, failure } = await pass([...'abc'], (text, response) =>
    text === 'a' ? reply(response, 'A') : response.writeHead(429, { 'retry-after': '0' }).end(),
  );
  expect(asked).toEqual([...'abbb']);
  expect([...paraphrases]).toEqual([['a', 'A']]);
  expect(failure).toBe('HTTP 429; lower --concurrency');
});

test.each<[string, (response: ServerResponse) => unknown, RegExp]>([
  ['a wrong key', (response) => response.writeHead(401).end('bad key hush'), /^HTTP 401; check the key[^h]*header\)$/],
  ['a redirect', (response) => response.writeHead(307, { location: '/else' }).end(), /redirects are not followed/],
  ['an error object', (response) => response.end('{"error":{"message":"hush"}}'), /^an error object under HTTP 200$/],
  ['a web page', (response) => response.end('<html>'), /not a chat completion/],
  ['an endless reply', (response) => response.end(Buffer.alloc(5 * 2 ** 20)), /larger than 4 MB/],
])('%s stops the pass at once', async (_, answer, message) => {
  const { asked, failure } = await pass([...'ab'], (_text, response) => answer(response));
  expect(failure).toMatch(message);
  expect(asked).toEqual(['a']);
});

test('a hang ends at the timeout', async () => {
  expect((await pass(['a'], () => undefined, { timeoutMs: 50 })).failure).toBe('no reply in 50 ms; raise --timeout');
});

test('an interruption is no failure, and keeps what was done', async () => {
  const stop = new AbortController();
  const answer = (text: string, response: ServerResponse) => (text === 'a' ? reply(response, 'A') : stop.abort());
  const { paraphrases, failure } = await pass([...'abc'], answer, {}, stop.signal);
  expect([[...paraphrases], failure]).toEqual([[['a', 'A']], null]);
});
