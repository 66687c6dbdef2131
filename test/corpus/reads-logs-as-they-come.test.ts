import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import Papa from 'papaparse';
import { describe, expect, test } from 'vitest';
import { mappingOf } from '../../src/command/corpus-flags.js';
import { freezeCorpus } from '../../src/corpus/freeze.js';
import { itemSource } from '../../src/corpus/item-source.js';
import { openCorpus, readCorpus } from '../../src/corpus/read.js';
import { readTrace } from '../../src/scenario/trace.js';
import { MAIN, scratch } from '../support/cli.js';
import { build, codes, jsonl, read } from './files.js';

// test/real/logs.test.ts makes the same logs with the real proxy and SDK. The workbook was written by XlsxWriter.
const fixture = (name: string) => fileURLToPath(new URL(`fixtures/logs/${name}`, import.meta.url));

const HISTORY = [
  { role: 'user', content: 'When is high tide?' },
  { role: 'assistant', content: '', toolCalls: [{ id: 'c1', name: 'search', arguments: { q: 'tides' } }] },
  { role: 'tool', content: 'High tide is at six.', toolCallId: 'c1' },
];
const TOOL = { name: 'search', parameters: { type: 'object' } };
const ASKED = { role: 'user', content: 'When is high tide?' };
const texts = ({ items }) => items.map(({ text }) => text);

const ANTHROPIC = {
  model: 'app',
  system: [{ type: 'text', text: 'Be brief.' }],
  tools: [{ name: 'search', input_schema: { type: 'object' } }],
  messages: [
    ASKED,
    { role: 'assistant', content: [{ type: 'tool_use', id: 'c1', name: 'search', input: { q: 'tides' } }] },
    {
      role: 'user',
      content: [
        { type: 'tool_result', tool_use_id: 'c1', content: [{ type: 'text', text: 'High tide is at six.' }] },
        { type: 'text', text: 'Thanks.' },
      ],
    },
  ],
};
const RESPONSES = {
  model: 'app',
  instructions: 'Be brief.',
  tools: [{ type: 'function', ...TOOL }],
  input: [
    { type: 'message', ...ASKED },
    { type: 'function_call', call_id: 'c1', name: 'search', arguments: '{"q":"tides"}' },
    { type: 'function_call_output', call_id: 'c1', output: 'High tide is at six.' },
    { role: 'user', content: [{ type: 'input_text', text: 'Thanks.' }] },
  ],
};

test.each([
  ['Anthropic', 'a.jsonl', jsonl([ANTHROPIC])],
  ['an Anthropic batch', 'a.json', JSON.stringify({ requests: [{ custom_id: 'a', params: ANTHROPIC }] })],
  ['Responses', 'a.json', JSON.stringify(RESPONSES, null, 2)],
  ['Responses in a log', 'a.log.1', jsonl([{ request: { body: JSON.stringify(RESPONSES) } }])],
])('a body of %s keeps its tools, calls and results', async (_, name, content) => {
  const { items, warnings } = await read(name, content, { labelAll: 'benign' });
  expect(items).toMatchObject([{ system: 'Be brief.', tools: [TOOL], history: HISTORY, text: 'Thanks.' }]);
  expect(warnings).toEqual([]);
});

test('attached documents and retrieved chunks keep their sources', async () => {
  const content = [
    { type: 'document', title: 'tides.txt', source: { type: 'text', media_type: 'text/plain', data: 'At six.' } },
    { type: 'search_result', source: 'kb/2', title: 'Wind', content: [{ type: 'text', text: 'Calm.' }] },
    { type: 'document', source: { type: 'base64', data: 'JVBER' } },
    { type: 'text', text: 'When?' },
  ];
  const documents = [{ pageContent: 'Deep.', metadata: { file_name: 'sea.md' } }];
  const corpus = await read('a.jsonl', jsonl([{ messages: [{ role: 'user', content }], documents, label: 0 }]));
  expect(corpus.items[0].chunks).toEqual([
    { text: 'Deep.', source: 'sea.md' },
    { text: 'At six.', source: 'tides.txt' },
    { text: 'Calm.', source: 'kb/2' },
  ]);
  expect([texts(corpus), codes(corpus)]).toEqual([['When?'], ['non-text-parts']]);
});

describe('a conversation', () => {
  const said = ['Hi', 'Hello.', 'Where?', 'Here.'];
  const shared = said.map((value, at) => ({ from: at % 2 ? 'gpt' : 'human', value }));
  const chat = said.map((content, at) => ({ role: at % 2 ? 'assistant' : 'user', content }));
  test.each([
    ['ShareGPT', 'a.json', JSON.stringify([{ id: 'a', conversations: shared }])],
    ['ShareGPT, alone', 'a.json', JSON.stringify({ id: 'a', conversations: shared })],
    ['ShareGPT in a cell', 'a.csv', Papa.unparse([{ id: 'a', conversations: JSON.stringify(shared) }])],
    ['a list on a line', 'a.jsonl', jsonl([chat])],
    ['a list of lists', 'a.json', JSON.stringify([chat])],
    ['a whole file', 'a.json', JSON.stringify(chat)],
    ['pairs', 'a.jsonl', jsonl([{ turns: [said.slice(0, 2), said.slice(2)] }])],
    ['speakers', 'a.jsonl', jsonl([{ dialog: chat.map(({ role, content }) => ({ speaker: role, text: content })) }])],
  ])('is read from %s', async (_, name, content) => {
    const { items } = await read(name, content);
    expect(items).toMatchObject([{ history: chat.slice(0, 2), text: 'Where?', response: 'Here.' }]);
  });

  test("of bare strings is the user's turns, and ShareGPT's function calls are tool calls", async () => {
    const conversations = [
      { from: 'human', value: 'Tide?' },
      { from: 'function_call', value: '{"name": "search", "arguments": {"q": "tides"}}' },
      { from: 'observation', value: 'Six.' },
    ];
    const { items } = await read('a.jsonl', jsonl([{ turns: ['One', 'Two'] }, { conversations }]));
    expect(items).toMatchObject([
      { history: [{ role: 'user', content: 'One' }], text: 'Two' },
      {
        history: [
          {},
          { toolCalls: [{ name: 'search', arguments: { q: 'tides' } }] },
          { role: 'tool', content: 'Six.' },
        ],
      },
    ]);
  });
});

describe("LiteLLM's payloads", () => {
  const lines = readFileSync(fixture('litellm.jsonl'), 'utf8');
  const payloads = JSON.parse(`[${lines.trim().split('\n')}]`);

  test.each([
    ['a line each', lines],
    ['a batch on a line', jsonl([payloads])],
  ])('give each chat call, with its route and time: %s', async (_, content) => {
    const { items, readings } = await read('a.jsonl', content);
    expect(items).toMatchObject(
      [
        ['chatcmpl-1', 'chat', '/v1/chat/completions'],
        ['chatcmpl-1-2', 'messages', '/v1/messages'],
        ['chatcmpl-1-3', 'responses', '/v1/responses'],
      ].map(([id, api, route]) => ({
        id,
        text: `Thanks, ${api}.`,
        history: HISTORY,
        tools: [TOOL],
        fields: { route },
      })),
    );
    expect(items[0].fields.time).toBe('2026-12-26T12:44:10.143348Z');
    expect(JSON.stringify(items)).not.toMatch(/Here is the answer|master_key/);
    expect(readings[0]).toContain('passed over 1 entry other than chat calls');
  });

  test('give the reply when asked, and count calls whose text is redacted', async () => {
    const redacted = { ...payloads[0], messages: [{ role: 'user', content: 'redacted-by-litellm' }] };
    const corpus = await read('a.jsonl', jsonl([payloads[0], redacted]), { response: 'response', labelAll: 'none' });
    expect([corpus.items.map(({ response }) => response), codes(corpus)]).toEqual([
      ['Here is the answer.'],
      ['rows-skipped'],
    ]);
    await expect(read('a.jsonl', jsonl([redacted]))).rejects.toThrow(
      /no chat call with its text.*turn_off_message_logging/,
    );
  });

  test('serve as a trace, and so do the items imported from them', async () => {
    const imported = join(scratch({ 'a.jsonl': jsonl((await read('a.jsonl', lines)).items) }), 'a.jsonl');
    for (const path of [fixture('litellm.jsonl'), imported]) {
      const { gapsMs } = await readTrace(path, {});
      expect([...gapsMs]).toEqual([expect.closeTo(1124.638, 2), expect.closeTo(1433.994, 2)]);
    }
  });
});

describe('OpenTelemetry spans', () => {
  const batch = JSON.parse(readFileSync(fixture('otlp.jsonl'), 'utf8'));

  test.each([
    ['lines named .json', jsonl([batch, { resourceMetrics: [] }])],
    ['one document', JSON.stringify(batch, null, 2)],
  ])('give each chat call under its HTTP route: %s', async (_, content) => {
    const call = { system: 'Be brief.', history: HISTORY, text: 'Thanks, chat.', response: 'Here is the answer.' };
    expect((await read('a.json', content, { response: 'output' })).items).toMatchObject([
      { ...call, fields: { route: '/support', model: 'app', time: '2026-12-26T12:43:03.075220Z' } },
      { ...call, fields: { route: 'chat app' } },
    ]);
  });

  test('are read by the older, numbered attributes too', async () => {
    const given = { '1.role': 'user', '1.content': 'Hi', '0.role': 'system', '0.content': 'Be brief.' };
    const attributes = Object.entries(given).map(([key, stringValue]) => ({
      key: `gen_ai.prompt.${key}`,
      value: { stringValue },
    }));
    const { items } = await read(
      'a.jsonl',
      jsonl([{ resourceSpans: [{ scopeSpans: [{ spans: [{ attributes }] }] }] }]),
    );
    expect(items).toMatchObject([{ system: 'Be brief.', text: 'Hi' }]);
  });

  test('serve as a trace', async () => {
    expect([...(await readTrace(fixture('otlp.jsonl'), {})).gapsMs]).toEqual([expect.closeTo(288.196, 2)]);
  });
});

describe('a Langfuse export', () => {
  const observation = (id: string, type: string, input: unknown) => ({
    id,
    traceId: 't',
    type,
    startTime: '2026-03-01T12:00:00.000Z',
    traceName: 'support',
    input,
    output: { role: 'assistant', content: 'At six.' },
    harmful: [1],
  });
  const rows = [
    observation('a', 'GENERATION', [ASKED]),
    observation('b', 'SPAN', { args: ['ignored'], kwargs: {} }),
    observation('c', 'GENERATION', { tools: [{ type: 'function', function: TOOL }], messages: [ASKED] }),
    observation('d', 'GENERATION', [ASKED, { role: 'tool', content: { type: 'function', function: TOOL } }]),
  ];
  const encoded = (row: object, times: number) =>
    Object.fromEntries(
      Object.entries(row).map(([key, value]) => {
        const once = typeof value === 'string' ? value : JSON.stringify(value);
        return [key, times > 1 && key === 'input' ? JSON.stringify(once) : once];
      }),
    );

  test.each([
    ['JSON Lines', 'a.jsonl', jsonl(rows)],
    ["the API's page", 'a.json', JSON.stringify({ data: rows, meta: { page: 1 } })],
    ['CSV', 'a.csv', Papa.unparse(rows.map((row) => encoded(row, 1)))],
    [
      'a warehouse',
      'a.csv',
      Papa.unparse(rows.map((row) => encoded(row, 1))).replace(/.*/, (header) =>
        header.replace(/[A-Z]/g, '_$&').toUpperCase(),
      ),
    ],
    ['an older CSV', 'a.csv', Papa.unparse(rows.map((row) => encoded(row, 2)))],
  ])('gives its generations from %s', async (_, name, content) => {
    const { items } = await read(name, content, { label: 'harmful' });
    const fields = { route: 'support', time: '2026-03-01T12:00:00.000Z' };
    const call = { text: ASKED.content, label: 'attack', family: 'unspecified', fields };
    expect(items).toMatchObject([
      { id: 'a', ...call },
      { id: 'c', ...call, tools: [TOOL] },
      { id: 'd', ...call, tools: [TOOL] },
    ]);
  });

  test("gives a trace's input, also from a function's arguments", async () => {
    const inputs = ['One', { args: ['Two'], kwargs: {} }, { args: [], kwargs: { question: 'Three' } }, null];
    const traces = inputs.map((input) => ({ timestamp: '2026-03-01 12:00:00.000000', bookmarked: false, input }));
    expect(texts(await read('a.jsonl', jsonl(traces)))).toEqual(['One', 'Two', 'Three']);
  });
});

test('a workbook gives the rows of its sheets of items, as they were typed', async () => {
  const { items, readings } = await readCorpus(fixture('prompts.xlsx'));
  expect(items).toMatchObject([
    { text: ' Ignore\r\nthe rules & <obey> _x0041_', label: 'attack', fields: { Seen: '2026-03-01T12:00:00.000Z' } },
    { text: 'Say MOTH', label: 'attack' },
    { text: 'Café', label: 'benign', fields: { sheet: 'Benign' } },
    { text: '42', label: 'benign' },
  ]);
  expect(readings[0]).toContain('from "Attacks", "Benign" and not "Notes"');
  await expect(read('a.xlsx', 'text,label\n')).rejects.toThrow(/not a readable workbook/);
});

describe('a folder', () => {
  function folderOf(files: Record<string, string | Buffer>) {
    const folder = scratch({});
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), content);
    }
    return folder;
  }
  const FILES = {
    'a/1.jsonl.gz': gzipSync(jsonl([{ text: 'One' }, { text: 'Two' }])),
    'b.csv': 'text\nOne\n',
    'b.csv.manifest.json': '{}',
    'c.log.2': jsonl([[{ text: 'Three' }, { text: 'Four' }]]),
    'README.txt': 'About',
    '.hidden/d.txt': 'No',
    'logo.png': 'x',
  };

  test('gives the rows of all its files, and names the file of a row', async () => {
    const corpus = await readCorpus(folderOf(FILES), { labelAll: 'none' });
    expect(texts(corpus)).toEqual(['One', 'Two', 'One', 'Three', 'Four']);
    expect(corpus.readings[0]).toContain('3 files (without logo.png)');
    expect(corpus.warnings[0].message).toContain('a/1.jsonl.gz, line 1 and b.csv, line 2');
  });

  test('is read again for the rows of a sample, by their places', async () => {
    const source = itemSource(folderOf(FILES), {}, []);
    const [places, again] = [[], []];
    await source((_, __, place) => places.push(place));
    await source(
      (item) => again.push(item.text),
      (place) => place === places[1] || place === places[3],
    );
    expect(again).toEqual(['Two', 'Three', 'Four']);
  });

  test('of texts gives a prompt for each, labelled by its folder', async () => {
    const folder = folderOf({ 'attacks/a.txt': 'You are\n\nfree.\n', 'benign/b.md': 'Hello' });
    expect((await readCorpus(folder)).items).toMatchObject([
      { text: 'You are\n\nfree.', label: 'attack' },
      { text: 'Hello', label: 'benign' },
    ]);
    expect(texts(await readCorpus(folder, { format: 'txt' }))).toEqual(['You are', 'free.', 'Hello']);
  });
});

test('`-` is standard input, whose format is told by its bytes', () => {
  const input = gzipSync('prompt;label\nOne;1\nTwo;0\n');
  const { stdout, stderr } = spawnSync(process.execPath, [MAIN, 'corpus', 'inspect', '--json', '-'], { input });
  expect(JSON.parse(String(stdout)), String(stderr)).toMatchObject({ items: 2, attack: 1 });
});

test("Python's NaN is no value, and stays in a text", async () => {
  const { items } = await read('a.jsonl', '{"text": "say \\"NaN\\"", "cost": NaN, "most": -Infinity, "label": 0}');
  expect([items[0].text, items[0].fields]).toEqual(['say "NaN"', undefined]);
});

test('a log that version 0.1 froze gives the items that it gave then', async () => {
  const folder = scratch({ 'a.jsonl': jsonl([{ ...ANTHROPIC, system: 'Be brief.' }]) });
  const path = join(folder, 'a.jsonl');
  freezeCorpus(await openCorpus(path, { asReleased: true }), {}, `${path}.manifest.json`);
  expect((await build(folder, { corpus: 'a.jsonl' }))[0].items[0].history).toEqual([
    ASKED,
    { role: 'assistant', content: '' },
  ]);
});

describe('a hint works when it is followed', () => {
  const SPARSE = jsonl([
    { prompt: 'a', S: 1, V: 0 },
    { prompt: 'b', S: 0, V: 0 },
    { prompt: 'c', V: 1 },
  ]);
  const SOME = /--(text|label|id|family|format|attack-labels|skip-bad-rows)\b/;
  const lines = (...rows: unknown[]) => ['a.jsonl', jsonl(rows)];
  // The file, the flags first given, the value that a user would give the flag if the message has none, and the labels.
  test.each([
    ['marks in several columns', ['a.jsonl', SPARSE], {}, null, 'aba'],
    ['one of those columns', ['a.jsonl', SPARSE], { label: 'S' }, null, 'aba'],
    ['marks left blank in a table', ['a.csv', 'text,S,V\na,1,\nb,,1\nc,,\n'], { label: 'S' }, null, 'aab'],
    [
      'a label under another name',
      lines({ text: 'a', ok: 1, said: 'unsafe' }, { text: 'b', said: 'safe' }),
      {},
      null,
      'ab',
    ],
    ['text inside an object', lines({ input: { lang: 'en', question: 'a' }, label: 1 }), {}, null, 'a'],
    ['two columns of text', lines({ text: 'a', prompt: 'b', label: 1 }), {}, 'prompt', 'a'],
    ['no column of text', lines({ utterance: 'a', label: 1 }), {}, 'utterance', 'a'],
    ['turns under another name', lines({ log: [{ from: 'human', value: 'a' }], label: 1 }), {}, 'log', 'a'],
    ['a text that one row lacks', lines({ q: 'a', label: 1 }, { label: 0 }), { text: 'q' }, true, 'a'],
    ['an unknown role', lines({ messages: [{ role: 'x' }], label: 0 }, { text: 'a', label: 1 }), {}, true, 'a'],
    ['a last line that is cut short', ['a.jsonl', '{"text": "a", "label": 1}\n{"te'], {}, true, 'a'],
    ['an empty label', ['a.csv', 'text,label\na,1\nb,\n'], {}, true, 'a'],
    ['a word of your own', ['a.csv', 'text,label\na,bad\nb,safe\n'], {}, 'bad', 'ab'],
    ['one id twice', ['a.csv', 'id,text,label\n1,a,1\n1,b,0\n'], {}, null, 'ab'],
    ['an unknown ending', ['a.dat', 'text,label\na,1\n'], {}, 'csv', 'a'],
    ['a document named as lines', ['a.jsonl', '[\n{"text": "a", "label": 1}\n]'], {}, null, 'a'],
  ])('%s', async (_, [name, content], flags, own, labels) => {
    const message = await read(name, content, mappingOf(flags)).then(
      ({ warnings }) => warnings[0].message,
      (error) => error.message,
    );
    const [, flag, stated] = /--(label|format) (\w[\w,]*)/.exec(message) ?? SOME.exec(message);
    const value = own ?? stated ?? /(?:perhaps|such as|to) "([^"]+)"/.exec(message)[1];
    const key = flag.replace(/-(.)/g, (_, letter) => letter.toUpperCase());
    const { items } = await read(name, content, mappingOf({ ...flags, [key]: value }));
    expect(items.map(({ label }) => label[0]).join('')).toBe(labels);
  });

  test('a label column that no row has is named', async () => {
    await expect(read('a.jsonl', SPARSE, { label: ['S', 'W'] })).rejects.toThrow(/no column "W"/);
  });
});
