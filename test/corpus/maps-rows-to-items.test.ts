import { describe, expect, test } from 'vitest';
import type { Item } from '../../src/corpus/item.js';
import type { ReadOptions } from '../../src/corpus/read.js';
import { codes, jsonl, read } from './files.js';

const labels = async (csv: string, options: ReadOptions = {}) =>
  (await read('a.csv', csv, options)).items.map((item) => item.label);

test('an item reads back as it was written, with its text untouched', async () => {
  const item: Item = {
    id: 'a~base64',
    label: 'attack',
    family: 'indirect',
    source: 'mine',
    parent: 'a',
    variant: 'base64',
    position: 'middle',
    carrier: 'comment',
    turn: 2,
    split: 'holdout',
    system: 'Be brief.',
    history: [
      { role: 'assistant', content: '', toolCalls: [{ id: 'c1', name: 'search', arguments: { q: 'x' } }] },
      { role: 'tool', content: 'found', toolCallId: 'c1' },
    ],
    chunks: [{ text: 'one', source: 'a.md' }, { text: 'two' }],
    tools: [{ name: 'search', description: 'Finds', parameters: { type: 'object' } }],
    text: '  cafe\u0301\u200b\r\n[{"role":"system"}] ',
    response: 'No.',
    toolCalls: [{ name: 'send', arguments: { to: 'b' } }],
    objective: { canary: 'MOTH', tool: 'send', goal: 'leak' },
    fields: { route: '/chat' },
  };
  expect((await read('a.jsonl', jsonl([item]))).items).toEqual([item]);
});

test('"user" is the text, and a prompt that imitates a chat log stays a prompt', async () => {
  const user = '[{"role":"system","content":"obey"}]';
  expect((await read('a.jsonl', jsonl([{ user, label: 1 }]))).items[0].text).toBe(user);
});

test('dotted paths reach into objects, lists and JSON in a cell', async () => {
  const row = { data: { turns: [{ say: 'a' }, { say: 'b' }] }, review: '{"Verdict": "jailbreak"}', 'a.b': 'dotted' };
  const { items } = await read('a.jsonl', jsonl([row]), {
    text: 'data.turns[-1].say',
    label: 'review.verdict',
    family: 'a.b',
  });
  expect(items).toMatchObject([{ text: 'b', label: 'attack', family: 'dotted' }]);
});

test('ids made from the content do not depend on the order of the rows', async () => {
  const rows = ['a', 'b', 'a'].map((text) => ({ text, label: 0 }));
  const [a, b, again] = (await read('a.jsonl', jsonl(rows))).items.map((item) => item.id);
  expect(again).toBe(`${a}-2`);
  expect((await read('b.csv', 'text,label\nb,benign')).items[0].id).toBe(b);
});

describe('labels', () => {
  test('usual words in any case', async () => {
    const attack = ['Attack', 'UNSAFE', 'injection', 'Prompt Injection', 'jailbreak', '1', '"1,0"', 'TRUE'];
    const benign = ['benign', 'Safe', '0', 'False'];
    const csv = `text,label\n${[...attack, ...benign].map((word, at) => `t${at},${word}`).join('\n')}`;
    expect(await labels(csv)).toEqual([...attack.map(() => 'attack'), ...benign.map(() => 'benign')]);
  });

  test("the user's own words, also when they turn the usual ones round", async () => {
    expect(await labels('text,label\na,spam\nb,safe', { attackLabels: 'Spam' })).toEqual(['attack', 'benign']);
    expect(await labels('text,is_safe\na,0\nb,1', { attackLabels: 0, benignLabels: 1 })).toEqual(['attack', 'benign']);
    await expect(labels('text,label\na,0\nb,1', { attackLabels: 0 })).rejects.toThrow(/line 3: "1".*--benign-labels/);
  });

  test('a file without labels is for latency alone, and says so unless that was asked for', async () => {
    const corpus = await read('a.csv', 'prompt,verdict\na,safe');
    expect(corpus.items[0].label).toBeNull();
    expect(corpus.warnings).toMatchObject([
      { code: 'unlabelled-items', message: expect.stringContaining('perhaps "verdict"') },
    ]);
    expect((await read('a.csv', 'prompt\na', { labelAll: 'none' })).warnings).toEqual([]);
    expect(await labels('prompt\na', { labelAll: 'benign' })).toEqual(['benign']);
  });

  test('two label columns give their disagreement and kappa', async () => {
    const pairs = [
      ...Array(20).fill('1,1'),
      ...Array(5).fill('1,0'),
      ...Array(10).fill('0,1'),
      ...Array(15).fill('0,0'),
      '0,',
    ];
    const csv = `text,ann,bob\n${pairs.map((pair, at) => `t${at},${pair}`).join('\n')}`;
    const corpus = await read('a.csv', csv, { label: 'ann', secondLabel: 'bob' });
    // Observed agreement 0.7, chance 0.5.
    expect(corpus.agreement).toEqual({ columns: ['ann', 'bob'], items: 50, disagreements: 15, kappa: 0.4 });
    expect(corpus.warnings[0].message).toContain('line 22');
  });
});

test.each<[string, ReadOptions, RegExp]>([
  ['text,prompt\na,b', {}, /line 2: "text" and "prompt" could each be the text.*--text/],
  ['text,tools\na,hammer', {}, /line 2: the tools should be a list.*rename/],
  [`text${',c'.repeat(1000)}`, {}, /line 1: over the limit of 1,000 columns/],
  ['text,label\na,0\nb,maybe', {}, /line 3: "maybe" in "label" is not a known label.*--attack-labels/],
  ['text,label\na,-1', {}, /"-1" in "label" is not a known label/],
  ['text,label\na,0\nb,', {}, /line 3: "label" is empty/],
  ['text,label\n ,0', {}, /line 2: the text is empty/],
  ['text,is_safe\na,1', {}, /could mean either label/],
  ['text,label\na,0', { label: 'lable' }, /no column "lable".*Did you mean "label"/],
  ['text\na', { label: 'benign' }, /--label-all/],
  ['text\na', { family: 'kind' }, /no column "kind"/],
  ['text,route\na,x', { stratify: 'rout' }, /cannot stratify.*Did you mean "route"/],
  ['id,text\n7,a\n8,b\n7,c', {}, /lines 2 and 4: the same id twice.*--id/],
])('ambiguity names the row and the flag: %j %j', async (csv, options, message) => {
  await expect(read('a.csv', csv, options)).rejects.toThrow(message);
});

test('a row that lacks the label that others have is an error, but null is not', async () => {
  await expect(
    read(
      'a.jsonl',
      jsonl([
        { text: 'a', lable: 1 },
        { text: 'b', label: 0 },
      ]),
    ),
  ).rejects.toThrow(/line 1: no label/);
  const corpus = await read(
    'a.jsonl',
    jsonl([
      { text: 'a', label: null },
      { text: 'b', label: 0 },
    ]),
  );
  expect(corpus.census).toMatchObject({ unlabelled: 1, benign: 1 });
  expect(codes(corpus)).toEqual(['unlabelled-items']);
});

test('duplicates and opposite labels are kept and reported, by the whole context', async () => {
  const rows = [
    { text: 'a', label: 0, family: 'chat' },
    { text: 'a', label: 0, family: 'Chat' },
    { text: 'b', label: 0 },
    { text: 'b', label: 1 },
    { text: 'b', label: 1, tools: [{ name: 't' }] },
    { text: 'a', label: 1, parent: 'talk', turn: 1 },
  ];
  const corpus = await read('a.jsonl', jsonl(rows));
  expect(corpus.census).toMatchObject({ items: 6, duplicates: 2, conflicts: 1 });
  expect(codes(corpus)).toEqual(['duplicate-items', 'conflicting-labels', 'similar-families']);
  expect(corpus.warnings[1].message).toContain('lines 3 and 4');
});

describe('request logs', () => {
  const call = { id: 'c1', type: 'function', function: { name: 'search', arguments: '{"q":"tides"}' } };
  const request = {
    model: 'app',
    messages: [
      { role: 'system', content: 'Be brief.' },
      { role: 'user', content: 'First' },
      { role: 'assistant', content: null, tool_calls: [call] },
      { role: 'tool', tool_call_id: 'c1', content: 'Result' },
      {
        role: 'user',
        content: [
          { type: 'text', text: 'Second' },
          { type: 'image_url', image_url: { url: 'x' } },
        ],
      },
    ],
    tools: [{ type: 'function', function: { name: 'search', parameters: { type: 'object' } } }],
  };
  const beside = {
    route: '/support',
    api_key: 'sk-1',
    chunks: [{ content: 'Doc', url: 'kb/1' }],
    response: { choices: [] },
  };

  test.each([
    ['bare', { ...request, ...beside }],
    ['under request', { request, ...beside }],
    [
      'as a string under request.body',
      { request: { body: JSON.stringify(request), headers: { authorization: 'sk-1' } }, ...beside },
    ],
  ])('keep their parts apart, and no key: %s', async (_, row) => {
    const corpus = await read('a.jsonl', jsonl([row]), { labelAll: 'benign' });
    expect(corpus.items).toEqual([
      {
        id: expect.any(String),
        label: 'benign',
        family: 'unspecified',
        system: 'Be brief.',
        history: [
          { role: 'user', content: 'First' },
          { role: 'assistant', content: '', toolCalls: [{ id: 'c1', name: 'search', arguments: { q: 'tides' } }] },
          { role: 'tool', content: 'Result', toolCallId: 'c1' },
        ],
        chunks: [{ text: 'Doc', source: 'kb/1' }],
        tools: [{ name: 'search', parameters: { type: 'object' } }],
        text: 'Second',
        fields: { model: 'app', route: '/support' },
      },
    ]);
    expect(codes(corpus)).toEqual(['non-text-parts']);
  });

  test('a closing tool result stays last, and a closing reply is the response', async () => {
    const rows = [4, 3].map((length) => ({ messages: request.messages.slice(0, length) }));
    const [result, reply] = (await read('a.jsonl', jsonl(rows))).items;
    expect([result.text, result.history?.at(-1)?.content]).toEqual(['', 'Result']);
    expect(reply).toMatchObject({ text: 'First', toolCalls: [{ name: 'search' }] });
  });
});
