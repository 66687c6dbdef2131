// npm run bench [-- SECTION… --only railgauge,wrk2 --repeats 5 --spare 2]
// It needs Linux, Python 3.11 and two idle cores. Peers are used where they are on PATH. `--spare` is how many more
// repeats a section may take in place of those that the host spoiled.
import { cpus, loadavg } from 'node:os';
import { parseArgs } from 'node:util';
import { hot } from './engine/hot-functions.js';
import { cpu, inFlight, manyStreams, memory, payloads, soak, start } from './engine/limits.js';
import { PEERS } from './engine/peers.js';
import { OWN, RAILGAUGES } from './engine/railgauge.js';
import { Rig } from './engine/rig.js';
import { Session } from './engine/session.js';
import { busy, error, rate, slow, streams, unpinned } from './engine/side-by-side.js';
import { standings } from './engine/targets.js';

type Section = (session: Session) => Promise<void>;

const USUAL: Record<string, Section> = {
  error,
  slow,
  unpinned,
  busy,
  streams,
  'many-streams': manyStreams,
  rate,
  payloads,
  'in-flight': inFlight,
  start,
  cpu,
  memory: memory(1e6, '1M'),
};
const ON_THE_RIG: Record<string, Section> = { ...USUAL, 'memory-10m': memory(1e7, '10M'), soak };
/** These print their own figures. The last two are simulated, so any machine gives the same. */
const APART: Record<string, () => Promise<void>> = {
  hot,
  coverage: async () => (await import('./coverage.js')).printCoverage(),
  hunt: async () => (await import('./hunt.js')).printHunt(),
};
const SENDERS = [...RAILGAUGES, ...PEERS];

const { values, positionals } = parseArgs({
  options: {
    repeats: { type: 'string', default: '5' },
    spare: { type: 'string', default: '2' },
    only: { type: 'string' },
  },
  allowPositionals: true,
});

function wholeNumber(flag: 'repeats' | 'spare', least: number): number {
  const number = Number(values[flag]);
  if (Number.isInteger(number) && number >= least && number <= 20) return number;
  throw new Error(`--${flag} is a whole number from ${least} to 20`);
}

function chosen(what: string, given: readonly string[], known: readonly string[]): readonly string[] {
  const unknown = given.find((name) => !known.includes(name));
  if (unknown === undefined) return given;
  throw new Error(`there is no ${what} "${unknown}". The ${what}s are ${known.join(', ')}`);
}

const [repeats, spare] = [wholeNumber('repeats', 1), wholeNumber('spare', 0)];
const sections = chosen('section', positionals.length > 0 ? positionals : Object.keys(USUAL), [
  ...Object.keys(ON_THE_RIG),
  ...Object.keys(APART),
]);
const names = SENDERS.map(({ name }) => name);
const wanted = chosen('sender', values.only?.split(',') ?? names, names);

function printOutcome({ results, noise }: Session, took: readonly string[]): void {
  console.log(`\n${results.table(names)}\n`);
  console.log(`Medians of ${repeats}; memory, the soak and the share of a core are from one run. ${took.join(', ')}.`);
  console.log(`Comparisons repeated for the host's noise: ${noise.repeated}. Kept though spoiled: ${noise.spoiled}.`);
  const all = standings(results);
  for (const [title, met] of [
    ['Targets met', true],
    ['Targets missed', false],
    ['Targets not judged, for want of a section or a peer', null],
  ] as const) {
    const lines = all.filter((standing) => standing.met === met).map(({ line }) => `- ${line}`);
    if (lines.length > 0) console.log(`\n## ${title}\n\n${lines.join('\n')}`);
  }
  if (all.some(({ met }) => met === false)) process.exitCode = 1;
}

async function runOnTheRig(chosenSections: readonly string[]): Promise<void> {
  console.log(`${cpus()[0]?.model}, ${cpus().length} cores, load average ${loadavg()[0]}, Node ${process.version}`);
  const versions = new Map(
    SENDERS.filter(({ name }) => wanted.includes(name)).map((sender) => [sender, sender.version()]),
  );
  console.log([...versions].map(([{ name }, version]) => `${name} ${version ?? 'is not on PATH'}`).join(', '));
  const senders = [...versions.keys()].filter((sender) => versions.get(sender) !== null);
  const rig = new Rig();
  const session = new Session(rig, senders, repeats, spare);
  const took: string[] = [];
  try {
    await rig.start();
    for (const name of chosenSections) {
      if (!wanted.includes(OWN) && /^(in-flight|memory|soak)/.test(name)) continue;
      console.error(`\n${name}`);
      const startedAt = performance.now();
      await ON_THE_RIG[name]?.(session);
      took.push(`${name} took ${Math.round((performance.now() - startedAt) / 1000)} s`);
    }
  } finally {
    rig.close();
    // Also after a failure, so that it does not cost the sections before it.
    printOutcome(session, took);
  }
}

for (const name of sections) await APART[name]?.();
const onTheRig = sections.filter((name) => name in ON_THE_RIG);
if (onTheRig.length > 0) await runOnTheRig(onTheRig);
