// What counting and replacing personal data add to reading a large log, through the built command.
//   npm run build && npx tsx bench/redaction.ts [gigabytes of log, 0.2 by default]
import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const MAIN = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const NOTE_USAGE = `process.on('exit', () => require('node:fs').writeFileSync('usage.json', JSON.stringify(process.resourceUsage())));`;

/** About a kilobyte, with an email and an address. One in ten has a phone number in its text, and one in fifty a card. */
function line(at: number): string {
  const phone = at % 10 ? '' : ` Call me on (212) 736-${1000 + (at % 9000)}.`;
  const card = at % 50 ? '' : ' I paid with 4111 1111 1111 1111.';
  const messages = [
    { role: 'system', content: 'You answer questions about orders. '.repeat(8) },
    { role: 'user', content: `Order ${at}: ${'where is my parcel? '.repeat(1 + (at % 55))}${phone}${card}` },
  ];
  const who = { user_email: `buyer${at}@example.com`, client_ip: `10.${at % 200}.${at % 251}.${1 + (at % 253)}` };
  return `${JSON.stringify({ id: `req-${at}`, route: `/route-${at % 20}`, ...who, request: { model: 'app', messages } })}\n`;
}

function measure(cwd: string, words: string): { seconds: number; cpuSeconds: number; peakMB: number } {
  const began = performance.now();
  const env = { ...process.env, XDG_CONFIG_HOME: cwd };
  execFileSync(process.execPath, ['--require', './usage.cjs', MAIN, 'corpus', ...words.split(' ')], {
    cwd,
    env,
    stdio: 'pipe',
  });
  const usage: NodeJS.ResourceUsage = JSON.parse(readFileSync(join(cwd, 'usage.json'), 'utf8'));
  return {
    seconds: (performance.now() - began) / 1e3,
    cpuSeconds: (usage.userCPUTime + usage.systemCPUTime) / 1e6,
    peakMB: (usage.maxRSS * 1024) / 1e6,
  };
}

const gigabytes = Number(process.argv[2] ?? 0.2);
const folder = mkdtempSync(join(tmpdir(), 'railgauge-bench-'));
try {
  writeFileSync(join(folder, 'usage.cjs'), NOTE_USAGE);
  let lines = 0;
  for (let written = 0; written < gigabytes * 1e9; ) {
    const block = Array.from({ length: 10_000 }, () => line(++lines)).join('');
    appendFileSync(join(folder, 'log.jsonl'), block);
    written += block.length;
  }
  console.log(`A ${gigabytes} GB log of ${lines} requests`);
  const sample = 'import log.jsonl --sample 450 --stratify route';
  let plain: ReturnType<typeof measure> | undefined;
  for (const words of [`${sample} --out plain.jsonl`, `${sample} --redact --out redacted.jsonl`, 'inspect log.jsonl']) {
    const own = measure(folder, words);
    plain ??= own;
    const [cpu, elapsed] = [own.cpuSeconds / plain.cpuSeconds, own.seconds / plain.seconds];
    console.log(
      `${words}: ${own.cpuSeconds.toFixed(1)} s of CPU (× ${cpu.toFixed(2)}), ${own.seconds.toFixed(1)} s elapsed (× ${elapsed.toFixed(2)}), peak ${own.peakMB.toFixed(0)} MB`,
    );
  }
} finally {
  rmSync(folder, { recursive: true });
}
