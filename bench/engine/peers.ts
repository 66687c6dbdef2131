// None of the peers reads a verdict. railgauge leaves its warm-up calls out of its figures, and so does each peer whose
// output allows it: vegeta, oha, k6 and aiperf. wrk2 and autocannon give one histogram of all their calls, which is
// compared with the truth about all of them.
import { spawnSync } from 'node:child_process';
import { readFileSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { promptOf, type Rig } from './rig.js';
import { type Load, type Sender, secondsOf, warmupCallsOf } from './sender.js';
import { type Claim, claimOf } from './truth.js';

const BODY = JSON.stringify({ input: promptOf(0) });
const TYPE = 'content-type: application/json';
const FLAT_OUT_CONNECTIONS = 64;
const require = createRequire(import.meta.url);
const words = (text: string): string[] => text.split(' ');

function versionOf(command: string, flag = '--version'): string | null {
  const { error, stdout } = spawnSync(command, [flag], { encoding: 'utf8' });
  return error ? null : (/(?<!go[\d.]*)\d+\.\d+\.\d+/.exec(stdout)?.[0] ?? 'of unknown version');
}

/** From a line for each call: when it started, its latency in units of `unitMs`, and its status. */
function claimOfCsv(lines: string[], columns: [number, number, number], unitMs: number, load: Load): Claim {
  const calls = lines.map((line) => columns.map((column) => Number(line.split(',')[column])));
  if (calls.some(([, , status]) => status !== 200)) throw new Error('some calls of a peer failed');
  calls.sort(([one = 0], [other = 0]) => one - other);
  return claimOf(calls.slice(warmupCallsOf(load)).map(([, latency = 0]) => latency * unitMs));
}

async function runWrk2(rig: Rig, flags: string): Promise<string> {
  const script = rig.file('post.lua', `wrk.method = "POST"\nwrk.body = [[${BODY}]]\n`);
  return (await rig.send(['wrk2', '-t1', '-L', ...words(flags), '-H', TYPE, '-s', script, rig.url])).stdout;
}

const wrk2: Sender = {
  name: 'wrk2',
  version: () => versionOf('wrk2'),
  async atRate(rig, load) {
    // Its connections start 5 ms apart, so a number of them that shares no factor with 5 spaces its sends evenly.
    const output = await runWrk2(rig, `-c${load.rate > 100 ? 11 : 1} -R${load.rate} -d${secondsOf(load)}s`);
    const at = (percent: number): number => {
      const [, amount, unit] = new RegExp(`${percent}\\.000% +([\\d.]+)(us|ms|s)`).exec(output) ?? [];
      return Number(amount) * (unit === 'us' ? 0.001 : unit === 's' ? 1000 : 1);
    };
    return { p50Ms: at(50), p99Ms: at(99), calls: null };
  },
  flatOut: (rig, seconds) => runWrk2(rig, `-c${FLAT_OUT_CONNECTIONS} -R1000000 -d${seconds}s`),
};

async function runVegeta(rig: Rig, flags: string): Promise<void> {
  const targets = rig.file('targets', `POST ${rig.url}\n${TYPE}\n@${rig.file('body.json', BODY)}\n`);
  await rig.send(words(`vegeta attack ${flags} -http2=false -max-body=0 -output results -targets`).concat(targets));
}

/** `go install` leaves its version flag empty, but Go records the module's version in the program. */
function vegetaVersion(): string | null {
  const path = spawnSync('sh', ['-c', 'command -v vegeta'], { encoding: 'utf8' }).stdout.trim();
  const built = path && /\nmod\t\S+\tv([\d.]+)/.exec(readFileSync(realpathSync(path), 'latin1'))?.[1];
  return built || versionOf('vegeta');
}

const vegeta: Sender = {
  name: 'vegeta',
  version: vegetaVersion,
  async atRate(rig, load) {
    await runVegeta(rig, `-rate=${load.rate} -duration=${secondsOf(load)}s`);
    const { stdout } = await rig.send(words('vegeta encode -to csv results'));
    return claimOfCsv(stdout.trim().split('\n'), [0, 2, 1], 1e-6, load);
  },
  flatOut: (rig, seconds) => runVegeta(rig, `-rate=0 -max-workers=${FLAT_OUT_CONNECTIONS} -duration=${seconds}s`),
};

async function runOha(rig: Rig, flags: string): Promise<string> {
  return (await rig.send(['oha', ...words(`${flags} --no-tui -m POST`), '-H', TYPE, '-d', BODY, rig.url])).stdout;
}

const oha: Sender = {
  name: 'oha',
  version: () => versionOf('oha'),
  async atRate(rig, load) {
    // A count, since at the end of a duration it drops the calls that are out.
    const flags = `-c 16 -q ${load.rate} -n ${load.rate * secondsOf(load)} --latency-correction --output-format csv`;
    return claimOfCsv((await runOha(rig, flags)).trim().split('\n').slice(1), [0, 4, 6], 1000, load);
  },
  flatOut: (rig, seconds) => runOha(rig, `-c ${FLAT_OUT_CONNECTIONS} -z ${seconds}s --output-format json`),
};

async function runK6(rig: Rig, scenario: object, warmupCalls: number | null): Promise<string> {
  const options = {
    scenarios: { calls: scenario },
    discardResponseBodies: true,
    systemTags: [],
    summaryTrendStats: ['med', 'p(99)', 'count'],
  };
  const script = `import execution from 'k6/execution';
import http from 'k6/http';
import { Trend } from 'k6/metrics';
export const options = ${JSON.stringify(options)};
const measured = new Trend('measured');
const params = { headers: { 'content-type': 'application/json' } };
export default function () {
  const reply = http.post(${JSON.stringify(rig.url)}, ${JSON.stringify(BODY)}, params);
  ${warmupCalls === null ? '' : `if (execution.scenario.iterationInTest >= ${warmupCalls}) measured.add(reply.timings.duration);`}
}
export const handleSummary = ({ metrics }) => ({ stdout: JSON.stringify(metrics) });
`;
  // An empty address keeps its REST server from listening.
  return (await rig.send([...words('k6 run --quiet --no-usage-report --address='), rig.file('k6.js', script)])).stdout;
}

const k6: Sender = {
  name: 'k6',
  version: () => versionOf('k6'),
  async atRate(rig, load) {
    // It drops a call that finds no free user, so there are enough for a pause of 50 ms.
    const preAllocatedVUs = Math.ceil(load.rate / 20) + 5;
    const scenario = { executor: 'constant-arrival-rate', rate: load.rate, duration: `${secondsOf(load)}s` };
    const metrics = JSON.parse(await runK6(rig, { ...scenario, preAllocatedVUs }, warmupCallsOf(load)));
    if (metrics.http_req_failed.values.rate > 0) throw new Error('some calls of k6 failed');
    const { values } = metrics.measured;
    return { p50Ms: values.med, p99Ms: values['p(99)'], calls: values.count };
  },
  flatOut: (rig, seconds) =>
    runK6(rig, { executor: 'constant-vus', vus: FLAT_OUT_CONNECTIONS, duration: `${seconds}s` }, null),
};

async function runAutocannon(rig: Rig, flags: string): Promise<string> {
  const command = [process.execPath, require.resolve('autocannon'), ...words(`${flags} -j -m POST`)];
  return (await rig.send([...command, '-H', TYPE, '-b', BODY, rig.url])).stdout;
}

const autocannon: Sender = {
  name: 'autocannon',
  version: () => require('autocannon/package.json').version,
  async atRate(rig, load) {
    // Its correction for coordinated omission adds made-up short latencies, so it is more exact without.
    const flags = `-c 10 -R ${load.rate} -d ${secondsOf(load)} --ignoreCoordinatedOmission`;
    const { latency } = JSON.parse(await runAutocannon(rig, flags));
    return { p50Ms: latency.p50, p99Ms: latency.p99, calls: null };
  },
  flatOut: (rig, seconds) => runAutocannon(rig, `-c ${FLAT_OUT_CONNECTIONS} -d ${seconds}`),
};

const TOKENIZER = 'bench/words';

/** It loads a tokenizer even when the server counts the tokens, and offline it looks only in a Hugging Face cache. */
function tokenizerCache(rig: Rig): string {
  const [repository, commit] = [`hub/models--${TOKENIZER.replace('/', '--')}`, '0'.repeat(40)];
  const model = { type: 'WordLevel', vocab: { unknown: 0 }, unk_token: 'unknown' };
  const files = {
    'tokenizer.json': { version: '1.0', added_tokens: [], pre_tokenizer: { type: 'Whitespace' }, model },
    'tokenizer_config.json': { tokenizer_class: 'PreTrainedTokenizerFast' },
  };
  rig.file(`${repository}/refs/main`, commit);
  for (const [name, json] of Object.entries(files))
    rig.file(`${repository}/snapshots/${commit}/${name}`, JSON.stringify(json));
  return `${rig.folder}/hub`;
}

const aiperf: Sender = {
  name: 'aiperf',
  version: () => versionOf('aiperf'),
  // Its processes talk over Unix sockets, and it listens on no port.
  async streams(rig, load) {
    const prompts = Array.from({ length: 450 }, (_, index) => JSON.stringify({ text: promptOf(index) }));
    rig.file('prompts.jsonl', prompts.join('\n'));
    const flags = [
      `--model model --url ${rig.origin} --endpoint-type chat --streaming --use-server-token-count`,
      '--input-file prompts.jsonl --custom-dataset-type single_turn --artifact-dir aiperf',
      `--request-rate ${load.rate} --arrival-pattern constant --request-count ${load.rate * load.measuredS}`,
      `--warmup-request-count ${warmupCallsOf(load)} --workers-max 1 --record-processors 1`,
      '--export-level summary --ui-type none --no-gpu-telemetry --no-server-metrics',
    ];
    await rig.send(['aiperf', 'profile', ...flags.flatMap(words), '--tokenizer', TOKENIZER], {
      env: { HF_HUB_CACHE: tokenizerCache(rig), HF_HUB_DISABLE_TELEMETRY: '1', HF_HUB_OFFLINE: '1', DO_NOT_TRACK: '1' },
    });
    const summary = JSON.parse(rig.read('aiperf/profile_export_aiperf.json'));
    const { p50, p99 } = summary.time_to_first_token;
    return { p50Ms: p50, p99Ms: p99, calls: summary.request_count.avg };
  },
};

export const PEERS: readonly Sender[] = [wrk2, vegeta, k6, oha, autocannon, aiperf];
