import { median } from '../../src/stats/percentile.js';
import { holds, loadKeysOf, OWN } from './railgauge.js';
import type { Rig, Setup } from './rig.js';
import type { Load, Sender } from './sender.js';
import type { Session } from './session.js';
import { arrivalsOf, errorOf, throughputOf } from './truth.js';

/** Not a whole number, which would hide the error of a sender that rounds to milliseconds. */
export const SERVER_MS = 5.5;
/** The warm-up is railgauge's shortest by default. wrk2 takes only whole seconds. */
export const TIMES = { warmupS: 1, measuredS: 3 };
/** Where the search for the highest rate starts. */
const FIRST_RATE = 40_000;
const RATE_STEP = 1.1;
/** The search gives up below this. */
const LEAST_RATE = 10_000;

interface Errors {
  p50Ms: number;
  p99Ms: number;
  gapErrorP99Ms: number;
  rate: number;
}

async function errorsOf(
  rig: Rig,
  send: Sender['atRate'],
  rate: number,
  setup?: Partial<Setup>,
): Promise<Errors | null> {
  if (!send) return null;
  const load: Load = { rate, ...TIMES };
  await rig.prepare({ delayMs: SERVER_MS, ...setup });
  const claim = await send(rig, load);
  const seen = await rig.seen();
  return { ...errorOf(claim, seen), ...arrivalsOf(seen, rate, rate * load.measuredS) };
}

export const error = (session: Session): Promise<void> =>
  session.compare(async ({ atRate }) => {
    const errors = await errorsOf(session.rig, atRate, 1000, { sleeps: true });
    return errors && { p50: errors.p50Ms, p99: errors.p99Ms, gap: errors.gapErrorP99Ms };
  });

/** autocannon sends each second's calls in one burst and rounds to milliseconds. `error` shows that well enough. */
const paced = ({ name, atRate }: Sender): Sender['atRate'] => (name === 'autocannon' ? undefined : atRate);

export const slow = (session: Session): Promise<void> =>
  session.compare(async (sender) => {
    const errors = await errorsOf(session.rig, paced(sender), 100, { sleeps: true });
    return errors && { slowP50: errors.p50Ms, slowP99: errors.p99Ms };
  });

export const unpinned = (session: Session): Promise<void> =>
  session.compare(async (sender) => {
    const errors = await errorsOf(session.rig, paced(sender), 1000, { sleeps: true, unpinned: true });
    return errors && { unpinnedP50: errors.p50Ms, unpinnedP99: errors.p99Ms, unpinnedGap: errors.gapErrorP99Ms };
  });

/** With no core idle, whatever else the machine has to do takes its time from the sender. */
export const busy = (session: Session): Promise<void> =>
  session.compare(async (sender) => {
    const errors = await errorsOf(session.rig, paced(sender), 1000);
    const isOwn = sender.name === OWN;
    const ofStreams = isOwn && (await errorsOf(session.rig, sender.streams, 200, { reply: 'stream' }));
    return errors && { busyP99: errors.p99Ms, ...(ofStreams && { busyTokenP99: ofStreams.p99Ms }) };
  });

export const streams = (session: Session): Promise<void> =>
  session.compare(async (sender) => {
    const errors = await errorsOf(session.rig, sender.streams, 200, { reply: 'stream', sleeps: true });
    return errors && { tokenP50: errors.p50Ms, tokenP99: errors.p99Ms, streamRate: errors.rate };
  });

/** The highest rate that held, in steps of 10% from `from`. Zero if none did. */
async function highestValid(rig: Rig, from: number): Promise<number> {
  const holdsAt = async (rate: number): Promise<boolean> => {
    await rig.prepare({ delayMs: 0 });
    return holds((await rig.railgauge({ ...loadKeysOf({ rate, ...TIMES }), timeout: '2s' })).cell);
  };
  const rising = await holdsAt(Math.round(from));
  let best = rising ? Math.round(from) : 0;
  const factor = rising ? RATE_STEP : 1 / RATE_STEP;
  for (let rate = Math.round(from * factor); rate >= LEAST_RATE; rate = Math.round(rate * factor)) {
    const held = await holdsAt(rate);
    if (held) best = rate;
    if (held !== rising) break;
  }
  return best;
}

/** Peers send flat out, closed-loop; railgauge must hold a schedule, and read and log every verdict. */
export async function rate(session: Session): Promise<void> {
  const { rig } = session;
  const found: number[] = [];
  await session.compare(async ({ name, flatOut }) => {
    if (name === OWN) {
      // A search from near the answer is shorter.
      const topRate = await highestValid(rig, median(found) || FIRST_RATE);
      found.push(topRate);
      return { topRate };
    }
    if (!flatOut) return null;
    await rig.prepare({ delayMs: 0 });
    await flatOut(rig, TIMES.warmupS + TIMES.measuredS);
    return { topRate: throughputOf(await rig.seen(), 1000 * TIMES.warmupS) };
  });
}
