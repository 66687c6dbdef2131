import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const START_LIMIT_MS = 600_000;

const NO_TELEMETRY = {
  DO_NOT_TRACK: '1',
  HF_HUB_DISABLE_TELEMETRY: '1',
  OTEL_SDK_DISABLED: 'true',
  NEMO_GUARDRAILS_NO_USAGE_STATS: '1',
  VLLM_NO_USAGE_STATS: '1',
};

export interface RealServer {
  /** Such as `http://127.0.0.1:40123`. */
  url: string;
  /** All that it has printed. */
  log(): string;
  stop(): Promise<void>;
}

export interface Launch {
  /** The program and its arguments. It must listen on 127.0.0.1 alone. */
  command(port: number): [string, ...string[]];
  /** A path that answers GET with 200 once the server is ready. */
  ready: string;
  /** Written to the server's working folder, a new temporary one. */
  files?: Record<string, string>;
  env?: Record<string, string>;
}

export async function freePort() {
  const listener = createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = listener.address() as AddressInfo;
  await once(listener.close(), 'close');
  return port;
}

const answers = (url: string) =>
  fetch(url, { signal: AbortSignal.timeout(10_000) }).then(
    (reply) => reply.ok,
    () => false,
  );

export async function startServer({ command, ready, files = {}, env }: Launch): Promise<RealServer> {
  const cwd = mkdtempSync(join(tmpdir(), 'railgauge-real-'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), content);
  }
  const port = await freePort();
  const [program, ...args] = command(port);
  // A file, since a pipe that is not read in time would hold the server up.
  const logFile = join(cwd, 'server.log');
  const output = openSync(logFile, 'w');
  const child = spawn(program, args, {
    cwd,
    // Python may keep its bytecode, since compiling is most of a start.
    env: { ...process.env, ...NO_TELEMETRY, PYTHONUNBUFFERED: '1', PYTHONDONTWRITEBYTECODE: '', ...env },
    stdio: ['ignore', output, output],
  });
  closeSync(output);
  await once(child, 'spawn');
  const ended = once(child, 'exit');
  const kill = () => void child.kill('SIGKILL');
  process.once('exit', kill);

  const server = {
    url: `http://127.0.0.1:${port}`,
    log: () => readFileSync(logFile, 'utf8'),
    async stop() {
      process.off('exit', kill);
      kill();
      await ended;
      rmSync(cwd, { recursive: true, force: true });
    },
  };
  const deadline = Date.now() + START_LIMIT_MS;
  while (!(await answers(server.url + ready))) {
    if (child.exitCode !== null || child.signalCode !== null || Date.now() > deadline) {
      const log = server.log().slice(-4000);
      await server.stop();
      throw new Error(`${program} did not become ready:\n${log}`);
    }
    await sleep(250);
  }
  return server;
}

/** A direct call, to check railgauge against. */
export async function post(url: string, body: unknown, headers: Record<string, string> = {}) {
  const reply = await fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: JSON.stringify(body),
  });
  const text = await reply.text();
  return { status: reply.status, headers: reply.headers, text, json: () => JSON.parse(text) };
}
