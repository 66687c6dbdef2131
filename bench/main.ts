// npm run bench [-- SECTION… --repeats 5]. It needs Linux and two idle cores; peers are used where they are on PATH.
import { cpus, loadavg } from 'node:os';
import { parseArgs } from 'node:util';
import { hot } from './engine/hot-functions.js';
import { heavy, memory, soak, start } from './engine/limits.js';
import { PEERS } from './engine/peers.js';
import { Rig } from './engine/rig.js';
import { error, rate } from './engine/side-by-side.js';

type Section = (rig: Rig, repeats: number) => Promise<void>;

/** These are simulated, so any machine gives the same figures. */
const coverage: Section = async () => (await import('./coverage.js')).printCoverage();
const hunt: Section = async () => (await import('./hunt.js')).printHunt();

const USUAL: Record<string, Section> = { error, rate, heavy, start, memory: memory(1e6, 300), hot, coverage, hunt };
const SECTIONS: Record<string, Section> = { ...USUAL, 'memory-10m': memory(1e7, 1000), soak };

const { values, positionals } = parseArgs({
  options: { repeats: { type: 'string', default: '5' } },
  allowPositionals: true,
});
const repeats = Number(values.repeats);
const sections = (positionals.length > 0 ? positionals : Object.keys(USUAL)).map((name) => SECTIONS[name]);
if (sections.includes(undefined) || !(repeats >= 1 && repeats <= 20)) {
  throw new Error(`the sections are ${Object.keys(SECTIONS).join(', ')}, and --repeats is from 1 to 20`);
}

console.log(`${cpus()[0]?.model}, ${cpus().length} cores, load average ${loadavg()[0]}, Node ${process.version}`);
console.log(`Medians of ${repeats}. Peers: ${PEERS.map(({ name }) => name).join(', ')}.`);
const rig = new Rig();
try {
  await rig.start();
  for (const section of sections) await section?.(rig, repeats);
} finally {
  rig.close();
}
