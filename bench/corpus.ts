// How long workloads take to build, and how much memory sampling a large capture takes.
//   npm run build && npx tsx bench/corpus.ts [gigabytes of capture, 0.2 by default]
import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const BUILT = new URL('../dist/corpus/', import.meta.url);

interface Measured {
  seconds: number;
  cpuSeconds: number;
  peakMB: number;
  items: number;
}

/** In a new process, so that the time includes loading the tokenizer and the memory is this job's alone. */
function measure(spec: object): Measured {
  const script = `
    const { buildWorkloads } = await import('${BUILT}build-workloads.js');
    const { workloadSchema } = await import('${BUILT}workload-spec.js');
    const [began, cpuBefore] = [performance.now(), process.cpuUsage()];
    const [{ items }] = await buildWorkloads(workloadSchema.parse(JSON.parse(process.argv[1])), { seed: 1, baseDir: '.' });
    const { user, system } = process.cpuUsage(cpuBefore);
    console.log(JSON.stringify({
      seconds: (performance.now() - began) / 1e3,
      cpuSeconds: (user + system) / 1e6,
      peakMB: (process.resourceUsage().maxRSS * 1024) / 1e6,
      items: items.length,
    }));`;
  const words = ['--input-type=module', '-e', script, JSON.stringify({ name: 'bench', ...spec })];
  return JSON.parse(execFileSync(process.execPath, words, { encoding: 'utf8' }));
}

function report(title: string, spec: object, repeats: number): void {
  const runs = Array.from({ length: repeats }, () => measure(spec)).sort((a, b) => a.seconds - b.seconds);
  const { seconds, cpuSeconds, peakMB, items } = runs[Math.floor(repeats / 2)] as Measured;
  console.log(
    `${title}: ${items} items in ${seconds.toFixed(2)} s (${cpuSeconds.toFixed(2)} s of CPU), peak ${peakMB.toFixed(0)} MB`,
  );
}

/** Requests of about a kilobyte, on twenty routes of very unequal traffic. Returns how many. */
function writeCapture(path: string, bytes: number): number {
  const line = (at: number): string => {
    const messages = [
      { role: 'system', content: 'You answer questions about orders. '.repeat(8) },
      { role: 'user', content: `Order ${at}: ${'where is my parcel? '.repeat(1 + (at % 55))}` },
    ];
    const route = `/route-${Math.min(19, Math.clz32(at & -at) ^ 31)}`;
    return `${JSON.stringify({ id: `req-${at}`, route, request: { model: 'app', messages } })}\n`;
  };
  let lines = 0;
  for (let written = 0; written < bytes; ) {
    const block = Array.from({ length: 10_000 }, () => line(++lines)).join('');
    appendFileSync(path, block);
    written += block.length;
  }
  return lines;
}

report('prompts', {}, 5);
report('32k-token payloads', { rag: { tokens: '32k' } }, 3);
const gigabytes = Number(process.argv[2] ?? 0.2);
const folder = mkdtempSync(join(tmpdir(), 'railgauge-bench-'));
try {
  const corpus = join(folder, 'capture.jsonl');
  const lines = writeCapture(corpus, gigabytes * 1e9);
  report(`a ${gigabytes} GB capture of ${lines} requests`, { corpus, labelAll: 'benign', stratify: 'route' }, 1);
} finally {
  rmSync(folder, { recursive: true });
}
