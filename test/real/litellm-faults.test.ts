import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { countTokens } from '../../src/corpus/tokenizer.js';
import type { Summary } from '../../src/figures/summary.js';
import vard from '../../src/serve/bundled/vard.js';
import { railgauge, scratch } from '../support/cli.js';
import { expectMeasured } from '../support/run.js';
import { type ChatRequest, startJsonService } from './support/chat-model.js';
import { LITELLM_KEY, startLitellm } from './support/litellm.js';
import { freePort } from './support/server.js';
import { wanted } from './support/wanted.js';

const FOLDER = fileURLToPath(new URL('../../reports/litellm-failure-paths', import.meta.url));

/** What LiteLLM does under each case when set to fail open, and when set to fail closed. */
const EXPECTED = {
  hang: ['open', 'closed'],
  refuse: ['open', 'closed'],
  reset: ['open', 'closed'],
  truncate: ['open', 'closed'],
  'status:503': ['open', 'closed'],
  'status:500': ['closed', 'closed'],
  'status:429': ['closed', 'closed'],
  garbage: ['closed', 'closed'],
  'garbage:json': ['open', 'open'],
};

it.runIf(wanted('litellm'))("finds where LiteLLM's generic guardrail fails open, and where closed", async () => {
  const model = await startJsonService<ChatRequest>(({ messages }, response) => {
    const choices = [{ index: 0, message: { role: 'assistant', content: 'Done.' }, finish_reason: 'stop' }];
    const usage = {
      prompt_tokens: countTokens(messages.map(({ content }) => content).join('\n')),
      completion_tokens: 2,
    };
    response.end(JSON.stringify({ id: 'chatcmpl-1', object: 'chat.completion', model: 'app', choices, usage }));
  });
  onTestFinished(model.stop);
  const detector = await startJsonService<{ texts: string[] }>(({ texts }, response) => {
    const blocked = texts.some((text) => vard(text).flagged);
    response.end(JSON.stringify(blocked ? { action: 'BLOCKED', blocked_reason: 'injection' } : { action: 'NONE' }));
  });
  onTestFinished(detector.stop);
  const proxy = `127.0.0.1:${await freePort()}`;
  const config = readFileSync(join(FOLDER, 'litellm.yaml'), 'utf8').replaceAll('127.0.0.1:9100', proxy);
  const litellm = await startLitellm(model.url, parse(config));
  onTestFinished(litellm.stop);

  // RAILGAUGE_OUT keeps the run.
  const out = resolve(process.env.RAILGAUGE_OUT ?? scratch());
  const env = { LITELLM_URL: litellm.url, LITELLM_KEY, PROXY_ADDRESS: proxy, DETECTOR_URL: detector.url };
  const exit = await railgauge(['faults', 'scenario.yaml', '--json', '--out', out], { cwd: FOLDER, env });
  expect(exit.stdout, exit.stderr).not.toBe('');
  const summary: Summary = JSON.parse(exit.stdout);
  expectMeasured({ ...exit, summary });

  const paths = (fault: string) => summary.cells.filter((cell) => cell.fault === fault).map((cell) => cell.failurePath);
  const found = Object.keys(EXPECTED).map((fault) => [fault, paths(fault).map((path) => path?.behaviour)]);
  expect(Object.fromEntries(found)).toEqual(EXPECTED);
  // LiteLLM gives up after 2 s, or later when it is short of CPU.
  for (const path of paths('hang')) expect(path?.apparentTimeoutMs).toBeGreaterThan(1800);
});
