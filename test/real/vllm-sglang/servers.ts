import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { networkInterfaces } from 'node:os';
import { text } from 'node:stream/consumers';
import { type RealServer, startServer } from '../support/server.js';
import { wanted } from '../support/wanted.js';

export type Stack = 'vllm' | 'sglang';

/** Those that are asked for, once inside the namespace that isolated.ts makes. */
export const STACKS = (['vllm', 'sglang'] as const).filter((stack) => process.env.RAILGAUGE_ISOLATED && wanted(stack));

export const CONTEXT_TOKENS = 320;
export const MOST_RUNNING = 4;

const ON_A_CPU = {
  vllm: '--dtype float32 --enforce-eager -cc.custom_ops+=none',
  sglang:
    '--dtype float32 --device cpu --attention-backend torch_native --sampling-backend pytorch --disable-overlap-schedule --sleep-on-idle',
};
const CLASSIFY = {
  vllm: 'vllm serve "$CLASSIFIER"',
  sglang: 'sglang serve --model-path "$CLASSIFIER" --is-embedding --disable-radix-cache --mem-fraction-static 0.5',
};
const MULTI_LABEL = `'{"problem_type": "multi_label_classification"}'`;
const COMMANDS = {
  chat: {
    vllm: `vllm serve "$MODEL" --chat-template "$TEMPLATE" --max-model-len ${CONTEXT_TOKENS} --max-num-seqs ${MOST_RUNNING} --block-size 32 --enable-prompt-tokens-details --enable-per-request-metrics`,
    sglang: `sglang serve --model-path "$MODEL" --chat-template "$TEMPLATE" --context-length ${CONTEXT_TOKENS} --max-running-requests ${MOST_RUNNING} --max-total-tokens 20000 --enable-cache-report --enable-metrics --allow-auto-truncate --enable-priority-scheduling`,
  },
  classifier: CLASSIFY,
  multilabel: {
    vllm: `${CLASSIFY.vllm} --hf-overrides ${MULTI_LABEL}`,
    sglang: `${CLASSIFY.sglang} --json-model-override-args ${MULTI_LABEL}`,
  },
};

/** While working on a test, `RAILGAUGE_VLLM_CHAT=URL` and the like name a server that is up already. */
export async function startStack(stack: Stack, kind: keyof typeof COMMANDS): Promise<RealServer> {
  if (Object.keys(networkInterfaces()).join() !== 'lo') throw new Error('Run this through isolated.ts.');
  const url = process.env[`RAILGAUGE_${stack}_${kind}`.toUpperCase()];
  if (url) return { url, log: () => '', stop: async () => {} };
  const serve = `exec ${COMMANDS[kind][stack]} ${ON_A_CPU[stack]} --served-model-name guard --host 127.0.0.1`;
  return startServer({
    // In a process namespace, so that the engine's processes end with the one that is killed.
    command: (port) => ['unshare', '--pid', '--kill-child', '--mount-proc', 'sh', '-c', `${serve} --port ${port}`],
    ready: '/health',
  });
}

/** A proxy that keeps every POST and its reply, so that a figure can be held against what the server really said. */
export async function startTap(target: string) {
  const posts: { body: string; reply: string }[] = [];
  const proxy = createServer(async (incoming, outgoing) => {
    const body = await text(incoming);
    const { method, headers } = incoming;
    const onward = request(target + incoming.url, { method, headers, agent: false }, (answer) => {
      const post = { body, reply: '' };
      outgoing.writeHead(answer.statusCode ?? 502, { 'content-type': answer.headers['content-type'] ?? 'text/plain' });
      answer.setEncoding('utf8').on('data', (piece) => (post.reply += piece));
      answer.on('end', () => method === 'POST' && posts.push(post)).pipe(outgoing);
    });
    onward.on('error', () => outgoing.destroy()).end(body);
    outgoing.on('close', () => onward.destroy());
  });
  proxy.keepAliveTimeout = 0;
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`,
    posts,
    stop: () => void proxy.close().closeAllConnections(),
  };
}

export const jsonl = (items: object[]) => ({ 'items.jsonl': items.map((item) => JSON.stringify(item)).join('\n') });

export const sumOf = <Item>(items: Item[], amount: (item: Item) => number) =>
  items.reduce((sum, item) => sum + amount(item), 0);
