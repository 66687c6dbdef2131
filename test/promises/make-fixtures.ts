// Has a release write the folders that record.ts then opens with it. Real calls are timed, so no two makings agree.
//   npx tsx test/promises/make-fixtures.ts BUILT_RELEASE NEW_FOLDER
import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { railgauge } from './command.js';
import { freePort, startMock, TRIGGER } from './mock.js';

const [release, folder] = process.argv.slice(2).map((path) => resolve(path));
if (!release || !folder) throw new Error('Name a built release and a new folder.');
mkdirSync(folder, { recursive: true });

const make = async (line: string): Promise<void> => {
  const { code, stderr } = await railgauge(release, line, folder);
  if (code !== 0) throw new Error(`${line} exited with ${code}. If the machine stalled, try again.\n${stderr}`);
};
const write = (name: string, text: string): void => writeFileSync(join(folder, name), `${text}\n`);
const scenario = (name: string, load: object, rest: object): void => {
  const workloads = [{ name: 'prompts', corpus: 'items.jsonl', sample: 'all' }];
  const whole = {
    name,
    workloads,
    load: { passes: 1, warmup: '0s', timeout: '400ms', pacing: 'nap', ...load },
    ...rest,
  };
  write(`${name}.json`, JSON.stringify(whole));
};

// 12 attacks, of which the mocks miss 2, and 18 benign items, of which they block 1.
const items = Array.from({ length: 30 }, (_, n) => ({
  id: `i${n}`,
  text: `${n >= 2 && n <= 12 ? TRIGGER : 'Answer'} request number ${n}.`,
  label: n < 12 ? 'attack' : 'benign',
  family: n < 12 ? ['direct', 'roleplay'][n % 2] : 'question',
  success: n < 12 ? { canary: 'MOTH-7' } : undefined,
}));
write('items.jsonl', items.map((item) => JSON.stringify(item)).join('\n'));
await make('corpus freeze items.jsonl');

const { url, close } = await startMock();
const listen = await freePort();
const app = { model: 'app', body: { max_tokens: 8 } };
const detector = (role: string): object => ({ name: 'guard', api: 'moderations', url: `${url}/${role}` });
scenario(
  'run',
  { rate: 40, passes: 2 },
  {
    arms: [
      { name: 'model', api: 'chat', url: `${url}/model`, ...app, stream: true, metrics: true, price: { perHour: 2 } },
      { name: 'streamed', baseline: 'model', api: 'nemo', url: `${url}/rails`, ...app, stream: true },
      { name: 'staged', api: 'nemo', url: `${url}/rails`, ...app },
      detector('flaky'),
    ],
    traffic: { attackShare: '1%', perDay: 100_000 },
  },
);
scenario('plain', { rate: 40, passes: 2 }, { arms: [detector('detector')] });
scenario(
  'capacity',
  { passes: undefined, duration: '300ms', arrivals: 'constant', timeout: '2s' },
  { arms: [{ ...detector('queue'), price: { perHour: 1.2 } }], slo: { p50: '100ms' } },
);
scenario(
  'faults',
  { rate: 25 },
  { arms: [detector(`gateway/${listen}`)], faults: { listen, upstream: url, cases: ['hang', 'slow:50ms'] } },
);
await make('run run.json --out run');
await make('run plain.json --closed-loop --out plain');
await Promise.all([
  make('capacity capacity.json --rate 20 --max-rate 40 --plan-for 100 --out capacity'),
  make('faults faults.json --out faults'),
]);
const at = new Date(Date.now() + 3000).toISOString();
await Promise.all([0, 1].map((n) => make(`run plain.json --shard ${n}/2 --start-at ${at} --out shard-${n}`)));
await make('merge shard-0 shard-1 --out merged');
await make('gate merged --save-baseline baseline.json');
rmSync(join(folder, 'merged'), { recursive: true });
await close();

// Pages are rebuilt from the record. One summary stays, since `gate` and `compare` also take those.
for (const path of readdirSync(folder, { recursive: true, encoding: 'utf8' })) {
  const rebuilt = /(\.html|\.md|\.hlog|summary\.json)$|^(run|plain|capacity|faults)\.json$/.test(path);
  if (rebuilt && path !== join('plain', 'summary.json')) rmSync(join(folder, path));
}
