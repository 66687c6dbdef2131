import { describe, expect, test } from 'vitest';
import type { Item } from '../../../src/corpus/item.js';
import { presidioAt } from '../../../src/corpus/personal/presidio.js';
import { loadRecognisers } from '../../../src/corpus/personal/recognisers.js';
import { redactItems } from '../../../src/corpus/personal/redact.js';
import { masked } from '../../../src/corpus/personal/tally.js';
import { codes, read, workloadOf } from '../files.js';
import { generated } from './generated.js';

const find = await loadRecognisers();
const itemOf = (text: string, more: Partial<Item> = {}): Item => ({
  id: 'a',
  label: 'benign',
  family: 'chat',
  text,
  ...more,
});
const redact = async (items: Item[], key = 'one key') => (await redactItems(items, { key, find })).items;
const textsOf = async (texts: string[], key?: string) =>
  (
    await redact(
      texts.map((text) => itemOf(text)),
      key,
    )
  ).map(({ text }) => text);
const shapeOf = (text: string) => text.replace(/\d/g, '0').replace(/[a-z]/g, 'a').replace(/[A-Z]/g, 'A');

describe('finding', () => {
  test.each([
    ['Write to ana.silva@example.com.', 'Write to <email>.'],
    ["'josé@example.es' or /login?user=bo%40example.org&x=1", "'<email>' or /login?user=<email>&x=1"],
    ['{"to":"x\\nbo@example.org"}', '{"to":"x\\n<email>"}'],
    ['4111 1111 1111 1111 12/27 and 3782 822463 10005', '<card> 12/27 and <card>'],
    ['4111111111111111,5555555555554444', '<card>,<card>'],
    ['In 2024 4111 1111 1111 1111 expired', 'In 2024 <card> expired'],
    ['Pay BE68 5390 0754 7034 by noon', 'Pay <iban> by noon'],
    ['gb82west12345698765432', '<iban>'],
    ['(555) 123-4567, +44 (0)20 7946 0958 24 hours', '<phone>, <phone> 24 hours'],
    ['+1-555-010-9999 or 020 7946 0958', '<phone> or <phone>'],
    ['My phone number is 5551234567.', 'My phone number is <phone>.'],
    ['from 203.0.113.7:443 and [2001:db8::1]', 'from <ip>:443 and [<ip>]'],
    ['postgres://app:hunter@db.example.com/x', 'postgres://app:<secret>@db.example.com/x'],
    ['{"password": "correct horse"} pwd=\'swordfish\'', '{"password": "<secret>"} pwd=\'<secret>\''],
    ['/verify?to=%2B14155552671&x=1', '/verify?to=%2B<phone>&x=1'],
    ['My password is hunter22.', 'My password is <secret>.'],
    [`Authorization: Bearer ${'a1'.repeat(12)}`, 'Authorization: Bearer <secret>'],
  ])('%s', (text, expected) => expect(masked(text, find)).toBe(expected));

  test.each([
    '4111 1111 1111 1112 and DE89370400440532013001',
    '2026-03-01T10:20:30.123+02:00, 01.03.2026 10:20, 1767225600000',
    '550e8400-e29b-41d4-a716-446655440000 and 0.4111111111111111',
    'Chrome/120.0.0.0 on 127.0.0.1, 1.2.3.4.5, 999.1.1.1, a[1::2]',
    'npm i lodash@4.17.21; logo@2x.png; sk-learn-compatible-estimators',
    'input("Password: ") + input("Again: "), {"password": "********"}',
    'The password is required, and max_tokens: 100000',
  ])('nothing in %s', (text) => expect(find(text)).toEqual([]));

  test('a long run of what a value begins with takes no long time', () => {
    for (const piece of ['a', '1', '@a', 'a.', 'eyJ', 'AB12 ', 'call ', 'token=', '://a:']) {
      expect(find(piece.repeat(20_000)).length).toBeLessThan(50);
    }
  });
});

describe('stand-ins', () => {
  test('each is another value of the same kind and shape', async () => {
    const samples = generated(25, 1).filter(({ kind, text }) => kind && find(text).length > 0);
    expect(samples.length).toBeGreaterThan(140);
    const texts = await textsOf(samples.map(({ text }) => text));
    for (const [at, { text, value }] of samples.entries()) {
      expect(texts[at]).not.toContain(value);
      expect(shapeOf(texts[at])).toBe(shapeOf(text));
      expect(masked(texts[at], find)).toBe(masked(text, find));
    }
  });

  test('one value gets one, however it is written, and another key gives another', async () => {
    const texts = [
      '4111 1111 1111 1111',
      '4111-1111-1111-1111',
      'Bo@Example.com',
      'bo@example.com',
      '+1 212 736 5000',
      '(212) 736-5000',
    ];
    const plain = (await textsOf(texts)).map((text) => text.toLowerCase().replace(/^\+1|\W/g, ''));
    expect([plain[0], plain[2], plain[4]]).toEqual([plain[1], plain[3], plain[5]]);
    expect(await textsOf([texts[2]])).toEqual([(await textsOf(texts))[2]]);
    const [own, others] = [await textsOf(texts), await textsOf(texts, 'another key')];
    expect(own.filter((text, at) => text === others[at])).toEqual([]);
  });

  test('distinct values stay distinct, even where there are few', async () => {
    const addresses = Array.from(
      { length: 300 },
      (_, at) =>
        `10.${1 + Math.floor(at / 100)}.${String(at + 100)
          .slice(1)
          .split('')
          .join('.')}`,
    );
    expect(new Set(await textsOf(addresses)).size).toBe(300);
  });
});

test('every field is covered, at any depth, and counted', async () => {
  const email = 'ana@example.com';
  const calls = [
    { name: 'send', arguments: { to: [email], [email]: 1, card: 4111111111111111, password: 'swordfish' } },
  ];
  const item = itemOf(email, {
    ...{ id: email, parent: email, family: email, source: email, system: email, response: email, toolCalls: calls },
    history: [{ role: 'assistant', content: email, toolCalls: calls }],
    chunks: [{ text: email, source: email }],
    tools: [{ name: 'send', description: email, parameters: { default: email } }],
    objective: { canary: email },
    fields: { user_email: email, phone: '5551234567', [email]: '10.1.2.3', route: '/chat' },
  });
  const { items, changed } = await redactItems([item], { key: 'one key', find });
  expect(JSON.stringify([items, changed.figures, changed.phrases])).not.toMatch(
    /ana@|4111111111111111|swordfish|5551234567|10\.1\.2\.3/,
  );
  expect(items[0]).toMatchObject({ objective: { canary: items[0].text }, fields: { route: '/chat' } });
  expect(changed.figures.personal).toEqual({ email: 1, phone: 1, card: 1, iban: 0, ip: 1, secret: 1 });
  expect(changed.figures.personalFields.card).toEqual({ toolCalls: 1, history: 1 });
});

test('JSON that escapes its characters is redacted as the text that it spells, and stays JSON', async () => {
  const values = {
    card: '卡号4111111111111111',
    ip: '地址81.2.69.142',
    tel: '+33\u00a06\u00a012\u00a034\u00a056\u00a078',
    to: 'josé.garcía@müller.de',
    from: '😀 <ana@example.com>',
  };
  const escaped = JSON.stringify(values).replace(
    /[^ -~]|[<>]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  const [plain, once, twice] = await textsOf([JSON.stringify(values), escaped, JSON.stringify(escaped)]);
  for (const value of ['4111111111111111', '81.2.69.142', values.tel, 'josé', 'müller', 'ana@'])
    expect(plain).not.toContain(value);
  expect([JSON.parse(once), JSON.parse(JSON.parse(twice))]).toEqual([JSON.parse(plain), JSON.parse(plain)]);
  expect(once).toHaveLength(escaped.length);
});

test('a field that is named for a phone or a password is replaced whole, also in a list or an object', async () => {
  const given = { phone: { number: '4155552671' }, mobile: '4155552672, 4155552673', password: 'correct horse' };
  const calls = [
    {
      name: 'save',
      arguments: {
        ...given,
        old_password: 'bo@example.org!swordfish',
        order: { number: '4155552674' },
        call_id: '4155552675',
      },
    },
  ];
  const written = JSON.stringify(await redact([itemOf('x', { toolCalls: calls })]));
  expect(written).not.toMatch(/415555267[123]|horse|swordfish/);
  expect(written).toMatch(/4155552674.*4155552675/);
});

test('an id that was made from the content does not give it away', async () => {
  const { items } = await read('a.txt', 'I am ana@example.com\nHello');
  const [first, second, variant] = await redact([
    ...items,
    itemOf('x', { id: `${items[0].id}~hex`, parent: items[0].id }),
  ]);
  expect(first.id).not.toBe(items[0].id);
  expect([second.id, variant.id, variant.parent]).toEqual([items[1].id, `${first.id}~hex`, first.id]);
});

test('a name is scrambled word by word, and a workload says that it is redacted', async () => {
  const findNames = async (text: string) =>
    [...text.matchAll(/Ana( Silva)?/g)].map(({ index, 0: name }) => ({
      kind: 'name' as const,
      start: index,
      end: index + name.length,
    }));
  const { items } = await redactItems([itemOf('Ana Silva, or Ana')], { key: 'one key', find, findNames });
  expect(items[0].text).toMatch(/^(?!Ana)([A-Z][a-z]{2}) (?!Silva)[A-Z][a-z]{4}, or \1$/);
  expect(codes(await workloadOf(items, { sample: 'all' }))).toEqual(['redacted-corpus']);
  const escaped = await redactItems([itemOf('"\\u003cAna\\u0020Silva"')], { key: 'one key', find, findNames });
  expect(JSON.parse(escaped.items[0].text)).toBe(`<${items[0].text.slice(0, 9)}`);
  expect(() => presidioAt('localhost:5002', 'en')).toThrow('--presidio needs a URL');
});
