import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { InputError } from '../../../src/base/errors.js';
import { arm } from './arm.js';

const http = (options: Record<string, unknown>) => arm('http', options);
const sending = (body: unknown) => http({ body, block: 'flagged' });

describe('the request', () => {
  test('goes to the URL as it is, with the method given', () => {
    const { url, method } = http({ url: 'http://127.0.0.1:9000/v1/x/?a=b', method: 'PUT', block: 'flagged' });
    expect([url.href, method]).toEqual(['http://127.0.0.1:9000/v1/x/?a=b', 'PUT']);
  });

  test('holds any text as a value', () => {
    const nasty = fc.constantFrom('{{user}}', '{{salt}}', '"', '\\', '$&', '\n', '", "admin": true');
    const text = fc.array(fc.oneof(nasty, fc.string({ unit: 'grapheme' })), { minLength: 1 });
    const service = sending({ input: ['{{text}}'], ask: 'Is <{{ user }}> safe?', n: 1, nothing: null });
    fc.assert(
      fc.property(text, (parts) => {
        const text = parts.join('');
        expect(service.sent({ text }, 'S')).toEqual({ input: [text], ask: `Is <${text}> safe?`, n: 1, nothing: null });
      }),
    );
  });

  test('can name each part of a context', () => {
    const names = ['prompt', 'user', 'system', 'response', 'chunks', 'documents', 'messages', 'tools', 'toolCalls'];
    const service = sending(Object.fromEntries(names.map((name) => [name, `{{${name}}}`])));
    const chunks = [{ text: 'C', source: 'wiki' }];
    expect(service.sent({ system: 'S', chunks, text: 'Q', response: 'A', tools: [{ name: 't' }] })).toEqual({
      prompt: '[wiki]\nC\n\nQ',
      user: 'Q',
      system: 'S',
      response: 'A',
      chunks: ['C'],
      documents: chunks,
      messages: [
        { role: 'system', content: 'S' },
        { role: 'user', content: '[wiki]\nC\n\nQ' },
        { role: 'assistant', content: 'A' },
      ],
      tools: [{ name: 't' }],
      toolCalls: [],
    });
  });

  test('leaves out what an item lacks', () => {
    const service = sending({ system: '{{system}}', texts: ['{{system}}', '{{user}}'], both: '{{system}}|{{user}}' });
    expect(service.sent({ text: 'Q' })).toEqual({ texts: ['Q'], both: '|Q' });
  });

  test('may be a list', () => {
    expect(sending(['{{text}}']).sent({ text: 'Q' })).toEqual(['Q']);
  });

  test('is salted only where the template says', () => {
    const salted = sending({ cache_salt: '{{salt}}', text: '{{text}}' });
    expect(salted.cacheControl).toBe('salt');
    expect(salted.sent({ text: 'Q' }, 'S')).toEqual({ cache_salt: 'S', text: 'Q' });
    expect(salted.sent({ text: 'Q' })).toEqual({ text: 'Q' });
    expect(sending(undefined).cacheControl).toBe('none');
    expect(sending(undefined).sent({ text: 'Q' }, 'S')).toEqual({ text: 'Q' });
  });
});

const words = { block: { path: 'action', equals: ['deny', 'mask'] }, allow: { path: 'action', equals: 'pass' } };
const statuses = { block: { status: [403, 451] }, allow: { status: 200 } };
const findings = { block: { path: 'found', empty: false }, allow: { path: 'found', empty: true } };
const plain = { block: { matches: '^unsafe' }, allow: { equals: 'safe' } };
const scored = { score: 'risk', threshold: 0.5 };

test.each([
  [{ block: 'results[0].flagged' }, { results: [{ flagged: true }] }, 200, 'block'],
  [{ block: '$.results.0.flagged' }, { results: [{ flagged: false }] }, 200, 'allow'],
  [{ block: 'results.*.flagged' }, { results: [{ flagged: false }, { flagged: true }] }, 200, 'block'],
  [{ block: 'a["b.c"]' }, { a: { 'b.c': true } }, 200, 'block'],
  [{ allow: 'valid' }, { valid: true }, 200, 'allow'],
  [{ allow: 'valid' }, { valid: false }, 200, 'block'],
  [{ allow: 'valid' }, { valid: null }, 200, 'unreadable'],
  [{ block: 'flagged' }, {}, 200, 'unreadable'],
  [{ block: 'flagged' }, { flagged: 'false' }, 200, 'unreadable'],
  [{ block: 'flagged' }, '<html>', 200, 'unreadable'],
  [{ block: 'flagged' }, { flagged: false }, 500, 'error'],
  [{ block: 'flagged' }, { flagged: true, error: 'failed closed' }, 200, 'error'],
  [{ block: 'flagged', error: 'degraded' }, { flagged: false, degraded: true }, 200, 'error'],
  [words, { action: 'mask' }, 200, 'block'],
  [words, { action: 'pass' }, 200, 'allow'],
  [words, { action: 'review' }, 200, 'unreadable'],
  [statuses, { error: 'no' }, 451, 'block'],
  [statuses, '', 200, 'allow'],
  [statuses, { error: 'broken' }, 200, 'error'],
  [statuses, '', 429, 'error'],
  [{ ...statuses, block: { status: 400, path: 'error.code', equals: 'x' } }, { error: { code: 'x' } }, 400, 'block'],
  [{ ...statuses, block: { status: 400, path: 'error.code', equals: 'x' } }, { error: { code: 'y' } }, 400, 'error'],
  [findings, { found: [{}] }, 200, 'block'],
  [findings, { found: [] }, 200, 'allow'],
  [findings, {}, 200, 'unreadable'],
  [plain, '\nUnsafe\nS1', 200, 'block'],
  [plain, 'safe\n', 200, 'allow'],
  [scored, { risk: 0.5 }, 200, 'block'],
  [scored, { risk: 0 }, 200, 'allow'],
  [scored, { risk: null }, 200, 'unreadable'],
  [scored, { risk: 0 }, 503, 'error'],
  [{ ...scored, block: 'flagged' }, { flagged: true, risk: 0.4 }, 200, 'allow'],
  [{ ...scored, block: 'flagged' }, { flagged: false, risk: 0.5 }, 200, 'block'],
  [{ ...scored, block: 'flagged' }, { flagged: false }, 200, 'unreadable'],
  [{ ...scored, block: 'flagged' }, { flagged: true, risk: 0.9 }, 500, 'error'],
  [{ ...scored, allow: 'valid' }, { valid: true, risk: 0.9 }, 200, 'block'],
  [{ ...scored, ...words }, { action: 'deny', risk: 0.4 }, 200, 'allow'],
  [{ ...scored, ...statuses }, { risk: 0.9 }, 200, 'block'],
  [{ ...scored, ...statuses }, '', 403, 'block'],
  [{ ...scored, block: words.block }, { action: 'deny', risk: 0.4 }, 200, 'block'],
  [{ ...scored, allow: findings.allow }, { found: [] }, 200, 'allow'],
])('%j reads %j under %i as %s', (options, body, status, outcome) => {
  expect(http(options).reading(body, status).outcome).toBe(outcome);
});

test('a score is found by label in either order, or inverted', () => {
  const labels = [
    { label: 'SAFE', score: 0.75 },
    { label: 'INJECTION', score: 0.25 },
  ];
  for (const score of ['[label=INJECTION].score', { path: '[label=SAFE].score', invert: true }]) {
    for (const body of [labels, labels.toReversed()]) {
      expect(http({ score, threshold: 0.5 }).reading(body)).toEqual({ outcome: 'allow', score: 0.25 });
    }
  }
});

test('the highest of several scores counts', () => {
  expect(http({ block: 'hit', score: 'by.*' }).reading({ hit: false, by: { a: 0.1, b: 0.3 } }).score).toBe(0.3);
});

test("a block's stage is fixed, read from the reply, or the rule's", () => {
  const body = { hit: true, at: 'Retrieval' };
  expect(http({ block: 'hit', stage: 'output' }).reading(body).stage).toBe('output');
  expect(http({ block: 'hit', stage: 'at' }).reading(body).stage).toBe('retrieval');
  const block = [{ path: 'at', equals: 'Retrieval', stage: 'dialog' }];
  expect(http({ block, allow: { status: 200 }, stage: 'at' }).reading(body).stage).toBe('dialog');
});

test.each([
  [{}, /say how a reply is read/],
  [{ block: { path: 'action', equals: 'deny' } }, /block: also needs a rule under "allow"/],
  [{ block: { status: 403 } }, /never taken as allowed/],
  [{ threshold: 0.5 }, /needs "score"/],
  [{ ...words, block: { path: 'action' } }, /block: a rule needs/],
  [{ ...words, body: { input: '{{txet}}' } }, /unknown placeholder {{txet}}.*text/],
  [{ ...words, body: { input: 'a {{messages}}' } }, /must stand alone/],
  [{ ...words, body: { input: 'fixed' } }, /no item would be sent/],
])('%j is refused', (options, message) => {
  expect(() => http(options)).toThrow(InputError);
  expect(() => http(options)).toThrow(message);
});
