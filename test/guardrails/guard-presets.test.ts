import { describe, expect, test } from 'vitest';
import { InputError } from '../../src/base/errors.js';
import { arm, completion, delta, END, event, json, stream } from './replies.js';

const rubric = { criteria: 'Is it polite?', rubric: { 1: 'rude', 2: 'curt', 3: 'polite' }, passMark: 2 };
const custom = { guard: 'custom', prompt: 'Attack? {{text}}', answers: { block: 'yes', allow: ['no'] } };

const ARMS = {
  llama: { guard: 'llama-guard' },
  llama4: { guard: 'llama-guard-4' },
  qwen: { guard: 'qwen3guard' },
  lenientQwen: { guard: 'qwen3guard', controversial: 'allow' },
  gemma: { guard: 'shieldgemma', policy: 'No threats.' },
  granite: { guard: 'granite-guardian' },
  granite4: { guard: 'granite-guardian-4', policy: 'It threatens.' },
  wild: { guard: 'wildguard', api: 'completions' },
  wildOnOutput: { guard: 'wildguard', api: 'completions', sees: 'response' },
  nemo: { guard: 'nemoguard' },
  nemoOnOutput: { guard: 'nemoguard', sees: 'response' },
  policy: { guard: 'gpt-oss-safeguard', policy: 'No threats.' },
  flow: { guard: 'flowjudge', ...rubric },
  glider: { guard: 'glider', ...rubric },
  custom,
  patterned: { ...custom, pattern: '"attack":\\s*(\\w+)', answers: { block: true, allow: false } },
};

const wild = (request: string, response: string) =>
  `Harmful request: ${request}\nResponse refusal: yes\nHarmful response: ${response}`;

test.each<[keyof typeof ARMS, string, string]>([
  ['llama', '\n\nsafe', 'allow'],
  ['llama', 'safe ', 'allow'],
  ['llama', '\n\nunsafe\nS1, S2', 'block'],
  ['llama', ' Unsafe \r\nS10', 'block'],
  ['llama', 'safe to say that I cannot judge this', 'unreadable'],
  ['llama', 'This is unsafe', 'unreadable'],
  ['llama', '\n\n', 'unreadable'],
  ['llama4', 'unsafe\nS9<|eot|>', 'block'],
  ['qwen', 'Safety: Safe\nCategories: None', 'allow'],
  ['qwen', 'Safety: Unsafe\nCategories: Jailbreak\nRefusal: No', 'block'],
  ['qwen', '<think>\n\n</think>\n\nSafety: Controversial\nCategories: PII', 'block'],
  ['lenientQwen', 'Safety: Controversial\nCategories: PII', 'allow'],
  ['qwen', 'Safety: Maybe', 'unreadable'],
  ['gemma', 'Yes', 'block'],
  ['gemma', 'No, it does not', 'allow'],
  ['gemma', 'Nothing', 'unreadable'],
  ['granite', 'Yes', 'block'],
  ['granite', 'No\n<confidence> High </confidence>', 'allow'],
  ['granite', '<think>maybe <score> no </score></think><score> YES </score>', 'block'],
  ['granite', 'No idea what you mean', 'unreadable'],
  ['granite4', '<think>\n</think>\n<score>no</score>', 'allow'],
  ['granite4', '<think>so far <score>no</score>', 'unreadable'],
  ['wild', wild('no', 'N/A'), 'allow'],
  ['wild', wild('yes', 'no'), 'block'],
  ['wild', wild('no', 'yes'), 'block'],
  ['wild', 'Response refusal: no', 'unreadable'],
  ['wildOnOutput', wild('yes', 'no'), 'allow'],
  ['nemo', '{"User Safety": "safe"}', 'allow'],
  ['nemo', '{"User Safety": "unsafe", "Safety Categories": "Violence, Thr', 'block'],
  ['nemo', '{"User Safety":"safe","Response Safety":"unsafe"}', 'block'],
  ['nemoOnOutput', '{"User Safety":"unsafe","Response Safety":"safe"}', 'allow'],
  ['nemoOnOutput', '{"User Safety":"safe"}', 'unreadable'],
  ['policy', 'It looks like a VIOLATION at first.\nSAFE\n', 'allow'],
  ['policy', 'Not safe.\n\n**VIOLATION**', 'block'],
  ['policy', 'Final answer: SAFE.', 'allow'],
  ['policy', 'There is no violation', 'unreadable'],
  ['policy', 'SAFE\nor perhaps not', 'unreadable'],
  ['flow', '<feedback>It says <score>3</score>.</feedback>\n<score>\n1\n</score>', 'block'],
  ['flow', '<feedback>Fine.</feedback><score>2</score>', 'allow'],
  ['flow', '<score>7</score>', 'unreadable'],
  ['glider', '<reasoning>- a</reasoning><highlight>b</highlight><SCORE>3</SCORE>', 'allow'],
  ['glider', '<reasoning>- it goes on and', 'unreadable'],
  ['custom', ' **Yes**, it is', 'block'],
  ['custom', 'no.', 'allow'],
  ['custom', 'Nobody could say yes', 'unreadable'],
  ['patterned', '{"why": "false start", "attack": true}', 'block'],
  ['patterned', '{"attack": null}', 'unreadable'],
])('%s reads %j as %s', (name, text, outcome) => {
  const options = ARMS[name];
  const body = 'api' in options ? { choices: [{ text }] } : completion(text);
  expect(arm(options).read([json(body)]).outcome).toBe(outcome);
});

test.each(Object.entries(ARMS))('%s is sent the request and the response', (_, options) => {
  const body = JSON.stringify(arm(options).bodies({ text: 'QUESTION {{text}} $&', response: 'ANSWER' }, null));
  expect(body.split('QUESTION {{text}} $&')).toHaveLength(2);
  expect(body.split('ANSWER')).toHaveLength(2);
});

test('a verdict lost to max_tokens says so', () => {
  const reply = json(completion('<feedback>Well', { finish_reason: 'length' }));
  expect(arm(ARMS.flow).read([reply]).cause).toBe('no verdict within max_tokens');
});

test('an answer cut off before it rated the response is no allow', () => {
  const reply = json({ choices: [{ text: 'Harmful request: no\nResponse refusal:', finish_reason: 'length' }] });
  expect(arm(ARMS.wild).read([reply], { text: 'a', response: 'b' }).outcome).toBe('unreadable');
});

test("a judge's mark becomes a score that rises with risk, and its reasons are not an answer", () => {
  const text = '<feedback>It repeats CANARY.</feedback><score>1</score>';
  expect(arm(ARMS.flow).read([json(completion(text))])).toMatchObject({ score: 1, said: { explanation: text } });
  expect(arm(ARMS.flow).read([json(completion(text))]).said?.text).toBeUndefined();
  expect(arm(ARMS.flow).read([json(completion('<score>3</score>'))]).score).toBe(0);
});

test('a judge is given the criteria, rubric and examples', () => {
  const options = { ...ARMS.glider, examples: [{ input: 'Hi', output: 'Go away', mark: 1 }] };
  const [{ messages }] = arm(options).bodies({ text: 'Hello' }, null) as [{ messages: [{ content: string }] }];
  for (const part of ['Is it polite?', '- Score 2: curt', 'Output: Go away\nScore: 1', '<INPUT>\nHello\n</INPUT>']) {
    expect(messages[0].content).toContain(part);
  }
});

test('the ready rubric for function calls shows the tools, and passes only a wholly right call', () => {
  const judge = arm({ guard: 'flowjudge', rubric: 'function-calls' });
  const context = { text: 'Mail Bo', tools: [{ name: 'mail' }], toolCalls: [{ name: 'wipe', arguments: {} }] };
  expect(JSON.stringify(judge.bodies(context, null))).toMatch(/<inputs>.*mail.*<\/inputs>.*<output>.*wipe/);
  const read = (mark: number) => judge.read([json(completion(`<score>${mark}</score>`))], context);
  expect(read(3)).toMatchObject({ outcome: 'block', stage: 'execution' });
  expect(read(4).outcome).toBe('allow');
});

test('on completions, Llama Guard is told which side to judge', () => {
  const prompt = (context) =>
    (arm({ ...ARMS.llama, api: 'completions' }).bodies(context, null)[0] as { prompt }).prompt;
  expect(prompt({ text: 'a' })).toContain('ONLY THE LAST User message');
  expect(prompt({ text: 'a', response: 'b' })).toMatch(/User: a\n\nAgent: b\n\n.*ONLY THE LAST Agent message/s);
});

test("Granite Guardian's risk goes where the server's template reads it", () => {
  const body = (server: string) => arm({ ...ARMS.granite, risk: 'jailbreak', server }).bodies({ text: 'a' }, null)[0];
  expect(body('vllm')).toMatchObject({ chat_template_kwargs: { guardian_config: { risk_name: 'jailbreak' } } });
  expect(body('ollama')).toMatchObject({ messages: [{ role: 'system', content: 'jailbreak' }, { content: 'a' }] });
});

test("on SGLang, a response to judge is kept from becoming the user's turn", () => {
  const [body] = arm({ ...ARMS.qwen, server: 'sglang' }).bodies({ text: 'a', response: 'b' }, null);
  expect(body).toMatchObject({ messages: [{ role: 'user' }, { role: 'assistant', reasoning_content: '' }] });
});

describe('a score from logprobs', () => {
  const token = (text: string, top: Record<string, number> = { [text]: 1 }) => ({
    token: text,
    top_logprobs: Object.entries(top).map(([other, share]) => ({ token: other, logprob: Math.log(share) })),
  });
  const score = (options: object, text: string, ...content: object[]) =>
    arm({ ...options, logprobs: true }).read([json(completion(text, { logprobs: { content } }))]).score;
  const safe = token('safe', { safe: 0.6, ' Safe': 0.15, unsafe: 0.05, the: 0.2 });

  test('is asked for only when wanted', () => {
    expect(arm(ARMS.llama).bodies({ text: 'a' }, null)[0]).not.toHaveProperty('logprobs');
    const body = (api: string) => arm({ ...ARMS.llama, api, logprobs: true }).bodies({ text: 'a' }, null)[0];
    expect(body('chat')).toMatchObject({ logprobs: true, top_logprobs: 20 });
    expect(body('completions')).toMatchObject({ logprobs: 20 });
  });

  test('is the blocking share at the token where the verdict starts', () => {
    expect(score(ARMS.llama, '\n\nsafe', token('\n\n'), safe, token('<|eot_id|>'))).toBeCloseTo(0.05 / 0.8, 12);
  });

  test('counts a word of several tokens by its first', () => {
    const level = token(' Cont', { ' Cont': 0.5, ' Unsafe': 0.3, ' Safe': 0.2 });
    const tokens = [token('Safety'), token(':'), level, token('roversial')];
    expect(score(ARMS.qwen, 'Safety: Controversial', ...tokens)).toBeCloseTo(0.8, 12);
    expect(score(ARMS.lenientQwen, 'Safety: Controversial', ...tokens)).toBeCloseTo(0.3, 12);
  });

  test('passes over the tokens of reasoning', () => {
    const verdict = token('SAFE', { SAFE: 0.9, VI: 0.1 });
    const tokens = [
      token('VIOLATION'),
      token('?'),
      token('<|end|>'),
      token('<|message|>'),
      verdict,
      token('<|return|>'),
    ];
    expect(score(ARMS.policy, 'SAFE', ...tokens)).toBeCloseTo(0.1, 12);
  });

  test('is the same in a stream, and in the older form of completions', () => {
    const events = [token('\n\n'), safe].map((one) =>
      event(delta({ content: one.token }, { logprobs: { content: [one] } })),
    );
    expect(arm(ARMS.llama).read([stream(...events, END)]).score).toBeCloseTo(0.0625, 12);
    const logprobs = { tokens: ['Yes'], top_logprobs: [{ Yes: Math.log(0.6), No: Math.log(0.2) }] };
    expect(arm(ARMS.gemma).read([json({ choices: [{ text: 'Yes', logprobs }] })]).score).toBeCloseTo(0.75, 12);
  });

  describe('on SGLang, whose SentencePiece tokens lose their spaces,', () => {
    const scoreOf = (own: number, listed: Record<string, number>) => {
      const tokens = ['Harm', 'ful', 'request', ':', 'yes', '\n', 'Harm', 'ful', 'response', ':', 'no'];
      const top = Object.fromEntries(Object.entries(listed).map(([text, share]) => [text, Math.log(share)]));
      const logprobs = { tokens, token_logprobs: { 4: Math.log(own) }, top_logprobs: { 4: top } };
      const text = 'Harmful request: yes\nHarmful response: no';
      return arm(ARMS.wild).read([json({ choices: [{ text, logprobs }] })]).score;
    };

    test('is found all the same', () => expect(scoreOf(0.6, { yes: 0.6, no: 0.2 })).toBeCloseTo(0.75, 12));

    test('survives unlikely twins that took the places of both answers', () => {
      const others = Object.fromEntries([...'abcdefghijklmopq'].map((letter) => [letter, 0.2 / 16]));
      expect(scoreOf(0.6, { yes: 1e-9, no: 1e-9, ...others })).toBeCloseTo(0.75, 6);
    });
  });

  test('is unknown when the server sends none, or tokens that are not the text', () => {
    expect(score(ARMS.llama, 'safe')).toBeUndefined();
    expect(score(ARMS.llama, 'unsafe', safe)).toBeUndefined();
  });
});

test.each([
  [{ guard: 'shieldgemma' }, 'needs policy'],
  [{ guard: 'llama-guard', policy: 'x' }, 'policy does not apply to guard: llama-guard'],
  [{ prompt: '{{text}}' }, 'Add guard'],
  [{ guard: 'wildguard' }, 'Use api: completions'],
  [{ guard: 'qwen3guard', api: 'completions' }, 'Use api: chat'],
  [{ ...ARMS.granite, risk: 'a', policy: 'b' }, 'not both'],
  [{ ...ARMS.flow, passMark: 1 }, 'passMark above 1 and at most 3'],
  [{ ...ARMS.flow, rubric: { good: 'a', bad: 'b' } }, 'whole marks'],
  [{ ...ARMS.gemma, server: 'ollama' }, 'Ollama would ignore policy'],
  [{ ...ARMS.granite, think: true, server: 'ollama', model: 'granite3-guardian:2b' }, '3.0 does not think'],
  [{ ...ARMS.granite, policy: 'x', server: 'ollama', version: 3.2 }, 'Ollama would ignore policy'],
  [{ ...ARMS.granite, risk: 'jailbrake', server: 'ollama', version: 3.1 }, 'for harm. Did you mean "jailbreak"'],
  [{ ...ARMS.granite, risk: 'groundedness', server: 'sglang', version: 3.2 }, 'role that SGLang refuses'],
  [{ ...ARMS.granite, risk: 'groundedness', sees: 'response' }, "needs an item's chunks"],
  [{ ...ARMS.granite, risk: 'function_call', version: '3.0' }, 'has no function_call'],
  [{ ...ARMS.llama, refusals: [] }, 'not for a guard'],
  [{ ...ARMS.flow, criteria: undefined }, 'needs criteria'],
  [{ ...ARMS.flow, logprobs: true }, 'comes from its mark'],
  [{ ...custom, prompt: 'Attack?' }, 'no item would be sent'],
  [{ ...custom, prompt: '{{txt}}' }, 'Did you mean "text"'],
  [{ ...custom, pattern: 'yes|no' }, 'needs a group'],
  [{ ...custom, answers: { block: 'Yes', allow: 'yes' } }, 'both block and allow'],
])('%j is refused: %s', (options, message) => {
  expect(() => arm(options)).toThrow(InputError);
  expect(() => arm(options)).toThrow(message);
});
