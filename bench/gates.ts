// Counts how often a gate on real sockets is right while every core is contended. Run `npm run build` first.
// tsx bench/gates.ts [--gates 20] [--no-spinners] [-- flags for `railgauge run`]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { availableParallelism, cpus, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { Worker } from 'node:worker_threads';
import type { GateResult } from '../src/features/gate/gate.js';
import { measuredText } from '../src/features/gate/tables.js';

const MAIN = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const SERVER_MS = 20;
const LIMIT_MS = 60_000;
const CASES = [
  { name: 'against itself', ms: SERVER_MS, exit: 0, share: 0.95 },
  { name: '25% slower', ms: 1.25 * SERVER_MS, exit: 1, share: 1 },
];

const { values, positionals: runFlags } = parseArgs({
  options: { gates: { type: 'string', default: '20' }, 'no-spinners': { type: 'boolean' } },
  allowPositionals: true,
});
const gates = Number(values.gates);
if (!Number.isInteger(gates) || gates < 1 || gates > 100) throw new Error('--gates needs a number from 1 to 100');

/** Answers after as many milliseconds as its path begins with. */
const server = createServer((request, response) => {
  const answer = (): void => void response.end('{"results":[{"flagged":false}]}');
  if (request.method === 'GET') response.writeHead(404).end();
  else request.resume().on('end', () => setTimeout(answer, Number(request.url?.split('/')[1])));
});
await once(server.listen(0, '127.0.0.1'), 'listening');
const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

async function gate(folder: string, ms: number, seed: number): Promise<{ exit: number; elapsedMs: number }> {
  const arm = (name: string, armMs: number): object => ({ name, api: 'moderations', url: `${origin}/${armMs}` });
  const scenario = {
    seed,
    arms: [arm('old', SERVER_MS), arm('new', ms)],
    load: { rate: 100, passes: 2 },
    gate: { againstArm: 'old', tolerance: '10%' },
  };
  const [file, out] = [join(folder, 'gate.json'), join(folder, `${ms}-${seed}`)];
  writeFileSync(file, JSON.stringify(scenario));
  const start = performance.now();
  const args = [MAIN, 'run', file, '--gate', '--max-time', '55s', '--out', out, ...runFlags];
  const [exit] = await once(spawn(process.execPath, args, { stdio: 'ignore' }), 'exit');
  const elapsedMs = performance.now() - start;
  const path = join(out, 'gate.json');
  const result: GateResult | null = existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : null;
  const found = [...(result?.checks.map((check) => measuredText(check)) ?? []), ...(result?.problems ?? [])].join(' ');
  console.log(`  exit ${exit} in ${(elapsedMs / 1000).toFixed(0)} s, ${result?.redoneRounds} redone: ${found}`);
  return { exit, elapsedMs };
}

// Threads, so that none can outlive this process.
const spinners = Array.from(
  { length: values['no-spinners'] ? 0 : availableParallelism() },
  () => new Worker('for (;;);', { eval: true, execArgv: [] }),
);
const folder = mkdtempSync(join(tmpdir(), 'railgauge-bench-'));
try {
  console.log(`${cpus()[0]?.model}, ${spinners.length} spinners, Node ${process.version}`);
  const results = CASES.map((kind) => ({ ...kind, right: 0, slowestMs: 0 }));
  for (let seed = 1; seed <= gates; seed++) {
    for (const result of results) {
      const { exit, elapsedMs } = await gate(folder, result.ms, seed);
      result.right += Number(exit === result.exit);
      result.slowestMs = Math.max(result.slowestMs, elapsedMs);
    }
  }
  for (const { name, exit, share, right, slowestMs } of results) {
    const met = right >= share * gates && slowestMs < LIMIT_MS;
    const slowest = `the slowest in ${(slowestMs / 1000).toFixed(0)} s`;
    console.log(`${name}: ${right} of ${gates} exited ${exit}, ${slowest}: ${met ? 'met' : 'missed'}.`);
    if (!met) process.exitCode = 1;
  }
  console.log(`Load average ${loadavg()[1]?.toFixed(1)} over the last five minutes.`);
} finally {
  await Promise.all(spinners.map((spinner) => spinner.terminate()));
  server.close().closeAllConnections();
  rmSync(folder, { recursive: true });
}
