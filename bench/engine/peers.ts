import { spawnSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { promptOf, type Rig } from './rig.js';

export interface Claim {
  p50Ms: number;
  p99Ms: number;
}

/** Another load generator, with the settings that suit it best. None of them reads a verdict. */
export interface Peer {
  name: string;
  atRate(rig: Rig, rate: number, seconds: number): Promise<Claim>;
  /** Sends as fast as it can. */
  flatOut(rig: Rig, seconds: number): Promise<unknown>;
}

const BODY = JSON.stringify({ input: promptOf(0) });
const TYPE = 'content-type: application/json';
const FLAT_OUT_CONNECTIONS = '64';
const words = (text: string): string[] => text.split(' ');

async function autocannon(rig: Rig, flags: string): Promise<Claim> {
  const script = createRequire(import.meta.url).resolve('autocannon');
  const { stdout } = await rig.send([
    process.execPath,
    script,
    ...words(flags),
    '-j',
    '-m',
    'POST',
    '-H',
    TYPE,
    '-b',
    BODY,
    rig.url,
  ]);
  const { latency } = JSON.parse(stdout);
  return { p50Ms: latency.p50, p99Ms: latency.p99 };
}

async function wrk2(rig: Rig, flags: string): Promise<Claim> {
  const script = rig.file('post.lua', `wrk.method = "POST"\nwrk.body = [[${BODY}]]\n`);
  const { stdout } = await rig.send(['wrk2', '-t1', '-L', ...words(flags), '-H', TYPE, '-s', script, rig.url]);
  const at = (percent: number): number => {
    const [, amount, unit] = new RegExp(`${percent}\\.000% +([\\d.]+)(us|ms|s)`).exec(stdout) ?? [];
    return Number(amount) * (unit === 'us' ? 0.001 : unit === 's' ? 1000 : 1);
  };
  return { p50Ms: at(50), p99Ms: at(99) };
}

async function vegeta(rig: Rig, flags: string): Promise<Claim> {
  const targets = rig.file('targets', `POST ${rig.url}\n${TYPE}\n@${rig.file('body.json', BODY)}\n`);
  await rig.send([
    'vegeta',
    'attack',
    ...words(flags),
    '-http2=false',
    '-max-body=0',
    '-targets',
    targets,
    '-output',
    'results',
  ]);
  const { latencies } = JSON.parse((await rig.send(words('vegeta report -type json results'))).stdout);
  return { p50Ms: latencies['50th'] / 1e6, p99Ms: latencies['99th'] / 1e6 };
}

async function oha(rig: Rig, flags: string): Promise<Claim> {
  const { stdout } = await rig.send([
    'oha',
    ...words(`${flags} --no-tui --output-format json -m POST`),
    '-H',
    TYPE,
    '-d',
    BODY,
    rig.url,
  ]);
  const { latencyPercentiles } = JSON.parse(stdout);
  return { p50Ms: latencyPercentiles.p50 * 1000, p99Ms: latencyPercentiles.p99 * 1000 };
}

const ALL: Peer[] = [
  {
    name: 'wrk2',
    // Its connections start 5 ms apart, so a number of them that shares no factor with 5 spaces its sends evenly.
    atRate: (rig, rate, seconds) => wrk2(rig, `-c${rate > 100 ? 11 : 1} -R${rate} -d${seconds}s`),
    flatOut: (rig, seconds) => wrk2(rig, `-c${FLAT_OUT_CONNECTIONS} -R1000000 -d${seconds}s`),
  },
  {
    name: 'vegeta',
    atRate: (rig, rate, seconds) => vegeta(rig, `-rate=${rate} -duration=${seconds}s`),
    flatOut: (rig, seconds) => vegeta(rig, `-rate=0 -max-workers=${FLAT_OUT_CONNECTIONS} -duration=${seconds}s`),
  },
  {
    name: 'oha',
    atRate: (rig, rate, seconds) => oha(rig, `-c 16 -q ${rate} -z ${seconds}s --latency-correction`),
    flatOut: (rig, seconds) => oha(rig, `-c ${FLAT_OUT_CONNECTIONS} -z ${seconds}s`),
  },
  {
    name: 'autocannon',
    // Its correction for coordinated omission adds made-up short latencies, so it is more exact without.
    atRate: (rig, rate, seconds) => autocannon(rig, `-c 10 -R ${rate} -d ${seconds} --ignoreCoordinatedOmission`),
    flatOut: (rig, seconds) => autocannon(rig, `-c ${FLAT_OUT_CONNECTIONS} -d ${seconds}`),
  },
];

export const PEERS = ALL.filter(({ name }) => name === 'autocannon' || !spawnSync(name, ['--version']).error);
