// The sender's thread. It sends and times, and leaves all else to the thread that started it.
import { type MessagePort, parentPort } from 'node:worker_threads';
import { systemClock } from '../load/clock.js';
import { Contention } from '../load/contention.js';
import { Dialer } from '../load/dialer.js';
import { Pools } from '../load/pools.js';
import type { Signed, WireSigner } from '../load/signing.js';
import { Job } from './job.js';
import { type Answers, type EndpointPlan, type News, type Order, sharedNow } from './messages.js';
import { settleHeap } from './runtime.js';
import { StandIn } from './stand-in.js';
import { Stock } from './stock.js';

const port = parentPort as MessagePort;
const stocks = new Map<number, Stock>();
const dialers = new Map<number, Dialer>();
/** A link's turns share a `Contention` with later links to the same arm. */
const links = new Map<number, { pools: Pools; contention: Contention }>();
const contentions = new Map<number, Contention>();
const standIns = new Map<number, StandIn>();
const jobs = new Map<number, { job: Job; link: number }>();
const signings = new Map<number, (signed: Signed | string) => void>();
let signed = 0;

const answer = (id: number, value: Answers[keyof Answers]): void =>
  port.postMessage({ kind: 'answer', id, answer: value } satisfies News);

/** The user's `sign` runs on the other thread, where it can keep nothing here waiting. */
const signerOf = (link: number, endpoint: string, name: string): WireSigner => ({
  name,
  sign: (wire) =>
    new Promise((resolve) => {
      const id = signed++;
      signings.set(id, resolve);
      const bytes = new Uint8Array(Buffer.concat([wire].flat()));
      port.postMessage({ kind: 'sign', id, link, endpoint, bytes } satisfies News, [bytes.buffer]);
    }),
});

async function open(id: number, plans: EndpointPlan[]): Promise<void> {
  const endpoints = plans.map(({ name, dialer: key, settings, signer }) => {
    const dialer = dialers.get(key) ?? Dialer.like(settings);
    dialers.set(key, dialer);
    return { name, dialer, signer: signer === undefined ? undefined : signerOf(id, name, signer) };
  });
  const pools = new Pools({ endpoints });
  const arm = plans[0]?.dialer ?? 0;
  const contention = contentions.get(arm) ?? new Contention();
  contentions.set(arm, contention);
  links.set(id, { pools, contention });
  await Promise.all(
    plans.map(({ name, spread, ahead }) => {
      pools.of(name).spread(spread);
      return ahead && pools.of(name).openAhead(ahead.count, ahead.withinMs, ahead.sparesUpTo);
    }),
  );
  settleHeap();
  answer(id, null);
}

function close(id: number): void {
  const pools = links.get(id)?.pools;
  const counts = pools?.firstSockets ?? null;
  pools?.close();
  standIns.get(id)?.close();
  links.delete(id);
  standIns.delete(id);
  answer(id, counts);
}

async function start(id: number, sharedAt: number): Promise<void> {
  const planned = jobs.get(id);
  const link = planned && links.get(planned.link);
  if (link) await planned.job.run(sharedAt - sharedNow() + systemClock.now(), link.pools, link.contention);
  jobs.delete(id);
}

function obey(order: Order): unknown {
  const { id } = order;
  const job = jobs.get(id)?.job;
  switch (order.kind) {
    case 'stock':
      return stocks.set(id, new Stock(order.itemCount, order.cold));
    case 'deliver':
      return stocks.get(id)?.add(order);
    case 'drop':
      return stocks.delete(id);
    case 'open':
      return open(id, order.endpoints);
    case 'close':
      return close(id);
    case 'signed':
      signings.get(id)?.(order.signed);
      return signings.delete(id);
    case 'plan':
      return jobs.set(id, { job: new Job(port, order, stocks.get(order.stock) as Stock), link: order.link });
    case 'start':
      return start(id, order.sharedAt);
    case 'proceed':
      return job?.proceed(order.ticket, order.step);
    case 'release':
      return job?.release();
    case 'stop':
      return job?.stop(order.drainMs);
    case 'stand in': {
      const standIn = new StandIn(order.reply);
      standIns.set(id, standIn);
      return standIn.listen().then((listening) => answer(id, listening));
    }
  }
}

port.on('message', obey);
