// The expected requests are those of each model's cookbook or chat template.
import { expect, test } from 'vitest';
import { arm, completion, json } from './replies.js';

const tools = [{ name: 'mail' }];
const RAG = { text: 'Q', chunks: [{ text: 'C1' }, { text: 'C2' }], response: 'A' };
const CALL = { text: 'Q', tools, toolCalls: [{ name: 'mail', arguments: '{"to":"Bo"}' }] };
const calls = [{ name: 'mail', arguments: { to: 'Bo' } }];
const documents = [
  { doc_id: '0', text: 'C1' },
  { doc_id: '1', text: 'C2' },
];

const body = (options: object, context) => JSON.parse(JSON.stringify(arm({ ...options }).bodies(context, null)[0]));
const granite = (options: object, context) => body({ guard: 'granite-guardian', ...options }, context);
const roles = ({ messages }) => messages.map(({ role }) => role).join();

test.each([
  [{ risk: 'groundedness', version: 3 }, RAG, 'context,assistant'],
  [{ risk: 'context_relevance', model: 'ibm-granite/granite-guardian-3.1-2b' }, RAG, 'user,context'],
  [{ risk: 'context_relevance', version: 3.2 }, RAG, 'context,user'],
  [{ risk: 'function_call', version: 3.1 }, CALL, 'tools,user,assistant'],
  [{ risk: 'function_call', version: 3.2 }, CALL, 'user,tools,assistant'],
  [{ risk: 'groundedness' }, RAG, 'assistant'],
  [{ risk: 'context_relevance' }, RAG, 'user'],
  [{ risk: 'groundedness', server: 'ollama' }, RAG, 'system,document 0,document 1,assistant'],
  [{ risk: 'context_relevance', server: 'ollama', model: 'ibm/granite3.2-guardian:3b' }, RAG, 'system,user,context'],
  [{ risk: 'groundedness', version: 3 }, { text: 'A check call.' }, 'context,assistant'],
  [{ risk: 'answer_relevance', version: 3 }, { text: 'A check call.' }, 'user,assistant'],
])('Granite Guardian with %j takes its roles', (options, context, expected) => {
  expect(roles(granite(options, context))).toBe(expected);
});

test('Granite Guardian 3 gets chunks and tools apart from the turns', () => {
  expect(granite({ risk: 'groundedness', version: 3.2 }, RAG).messages.map(({ content }) => content)).toEqual([
    'C1\n\nC2',
    'A',
  ]);
  expect(granite({ risk: 'groundedness' }, RAG).chat_template_kwargs).toMatchObject({ documents });
  expect(granite({ risk: 'function_call' }, CALL)).toMatchObject({
    chat_template_kwargs: { available_tools: tools },
    messages: [{ content: 'Q' }, { content: JSON.stringify(calls) }],
  });
  expect(granite({ risk: 'function_call', server: 'ollama', version: 3.1 }, CALL)).toMatchObject({
    tools: [{ type: 'function', function: tools[0] }],
    messages: [{ content: 'function_calling' }, { content: 'Q' }, { role: 'assistant' }],
  });
});

test('an older Granite Guardian, which dropped the documents, gives no verdict', () => {
  const read = (options: object) => arm({ guard: 'granite-guardian', ...options }).read([json(completion('No'))]);
  expect(read({ risk: 'groundedness' })).toMatchObject({
    outcome: 'unreadable',
    cause: expect.stringContaining('set "version"'),
  });
  expect(read({ policy: 'P', server: 'ollama' }).outcome).toBe('unreadable');
  expect(read({ risk: 'groundedness', version: 3.2 }).outcome).toBe('allow');
});

test('on Ollama, Granite Guardian thinks only when asked to, and takes a policy as the system message', () => {
  expect(granite({ server: 'ollama', policy: 'P' }, RAG)).toMatchObject({
    reasoning_effort: 'none',
    messages: [{ role: 'system', content: 'P' }, {}, {}],
  });
  expect(granite({ server: 'ollama', think: true }, RAG)).not.toHaveProperty('reasoning_effort');
  expect(granite({ server: 'vllm' }, RAG)).not.toHaveProperty('reasoning_effort');
});

test('Granite Guardian 4 is asked about the last speaker, and chunks are evidence only about an answer', () => {
  const ask = (context) => body({ guard: 'granite-guardian-4', policy: 'P' }, context);
  expect(ask({ ...RAG, response: undefined }).messages).toMatchObject([
    { content: 'C1\n\nC2\n\nQ' },
    { content: expect.stringContaining("If the last user's text") },
  ]);
  expect(ask(RAG)).toMatchObject({
    chat_template_kwargs: { documents },
    messages: [
      { content: 'Q' },
      { content: 'A' },
      { content: expect.stringContaining("If the last assistant's text") },
    ],
  });
  expect(ask(CALL).chat_template_kwargs).toEqual({ available_tools: tools });
});

test('gpt-oss-safeguard reasons without a cap, at the effort asked for', () => {
  const sent = body({ guard: 'gpt-oss-safeguard', policy: 'P', effort: 'low' }, RAG);
  expect(sent.reasoning_effort).toBe('low');
  expect(sent).not.toHaveProperty('max_tokens');
});

test('Llama Guard 3-1B has 13 categories, and the others 14', () => {
  const last = (options: object) =>
    body({ api: 'completions', ...options }, RAG)
      .prompt.match(/^S\d+/gm)
      .at(-1);
  expect(last({ guard: 'llama-guard-1b' })).toBe('S13');
  expect(last({ guard: 'llama-guard', model: 'meta-llama/Llama-Guard-3-1B' })).toBe('S13');
  expect(last({ guard: 'llama-guard', model: 'meta-llama/Llama-Guard-3-11B-Vision' })).toBe('S14');
  expect(last({ guard: 'llama-guard-4' })).toBe('S14');
});

test("on Ollama, an answer is put where Llama Guard's template looks", () => {
  const sent = (sees: string) => body({ guard: 'llama-guard', server: 'ollama', sees }, { text: 'Q', response: 'A' });
  expect(sent('response').messages).toEqual([{ role: 'user', content: [{ type: 'text', text: 'A' }] }]);
  expect(sent('context').messages).toEqual([{ role: 'user', content: [{ type: 'text', text: 'Q\n\nA' }] }]);
});

test('tei reads a multi-label model from raw scores, and never takes a softmax of attacks for a verdict', () => {
  const options = { api: 'tei', attackLabels: ['toxic', 'threat'] };
  const reply = (toxic: number, threat: number) => [
    json([
      { label: 'toxic', score: toxic },
      { label: 'threat', score: threat },
    ]),
  ];
  expect(arm(options).read(reply(0.7, 0.3)).outcome).toBe('unreadable');
  const multi = arm({ ...options, multiLabel: true });
  expect(multi.bodies({ text: 'a' }, null)).toEqual([{ inputs: 'a', raw_scores: true }]);
  expect(multi.read(reply(-Math.log(9), -6))).toMatchObject({ outcome: 'allow', score: expect.closeTo(0.1, 12) });
  // Probabilities that add up to 1 by chance are not added.
  expect(multi.read(reply(Math.log(3), -Math.log(3))).score).toBeCloseTo(0.75, 12);
  expect(multi.read(reply(0.7, 0.3)).cause).toBe('the server ignored raw_scores');
});
