import { median } from '../../src/stats/percentile.js';
import { holds, loadKeysOf, OWN } from './railgauge.js';
import type { Rig, Setup } from './rig.js';
import { type Load, type Sender, secondsOf } from './sender.js';
import type { Session } from './session.js';
import { arrivalsOf, errorOf, throughputOf } from './truth.js';

/** Not a whole number, which would hide the error of a sender that rounds to milliseconds. */
export const SERVER_MS = 5.5;
/** The warm-up is railgauge's shortest by default. wrk2 takes only whole seconds. */
export const TIMES = { warmupS: 1, measuredS: 3 };
/** Where the search for the highest rate starts when autocannon gives no hint. */
const FIRST_RATE = 40_000;
const RATE_STEP = 1.1;
const MOST_STEPS = 8;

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
    const errors = await errorsOf(session.rig, atRate, 1000);
    return errors && { p50: errors.p50Ms, p99: errors.p99Ms, gap: errors.gapErrorP99Ms };
  });

/** autocannon sends each second's calls in one burst and rounds to milliseconds. `error` shows that well enough. */
const paced = ({ name, atRate }: Sender): Sender['atRate'] => (name === 'autocannon' ? undefined : atRate);

export const slow = (session: Session): Promise<void> =>
  session.compare(async (sender) => {
    const errors = await errorsOf(session.rig, paced(sender), 100);
    return errors && { slowP50: errors.p50Ms, slowP99: errors.p99Ms };
  });

/** The server's wake-ups count as error here, as does any time that a sender keeps it from a core. */
export const unpinned = (session: Session): Promise<void> =>
  session.compare(async (sender) => {
    const errors = await errorsOf(session.rig, paced(sender), 1000, { unpinned: true });
    return errors && { unpinnedP50: errors.p50Ms, unpinnedP99: errors.p99Ms, unpinnedGap: errors.gapErrorP99Ms };
  });

export const streams = (session: Session): Promise<void> =>
  session.compare(async (sender) => {
    const errors = await errorsOf(session.rig, sender.streams, 200, { reply: 'stream' });
    return errors && { tokenP50: errors.p50Ms, tokenP99: errors.p99Ms, streamRate: errors.rate };
  });

/** The highest rate that held, in steps of 10% from `from`. Zero if none of those tried did. */
async function highestValid(rig: Rig, from: number): Promise<number> {
  const holdsAt = async (rate: number): Promise<boolean> => {
    await rig.prepare({ delayMs: 0 });
    return holds((await rig.railgauge({ ...loadKeysOf({ rate, ...TIMES }), timeout: '2s' })).cell);
  };
  const rising = await holdsAt(Math.round(from));
  let best = rising ? Math.round(from) : 0;
  for (let step = 1; step < MOST_STEPS; step++) {
    const rate = Math.round(from * RATE_STEP ** (rising ? step : -step));
    const held = await holdsAt(rate);
    if (held) best = rate;
    if (held !== rising) break;
  }
  return best;
}

/** Peers send flat out, closed-loop; railgauge must hold a schedule, and read and log every verdict. */
export async function rate(session: Session): Promise<void> {
  const { rig } = session;
  const flatOut = async (sender: Sender | undefined): Promise<number | null> => {
    if (!sender?.flatOut) return null;
    await rig.prepare({ delayMs: 0 });
    await sender.flatOut(rig, secondsOf({ rate: 0, ...TIMES }));
    return throughputOf(await rig.seen(), 1000 * TIMES.warmupS);
  };
  const found: number[] = [];
  await session.compare(async (sender) => {
    if (sender.name !== OWN) {
      const topRate = await flatOut(sender);
      return topRate === null ? null : { topRate };
    }
    // A search from near the answer is shorter.
    const from =
      median(found) || (await flatOut(session.senders.find(({ name }) => name === 'autocannon'))) || FIRST_RATE;
    const topRate = await highestValid(rig, from);
    found.push(topRate);
    return { topRate };
  });
}
