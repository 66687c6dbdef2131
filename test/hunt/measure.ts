// The product's own schedule, turn, pool, reply parser, adapter, recorder and figures, over simulated sockets and time.
import { EventEmitter } from 'node:events';
import { performance } from 'node:perf_hooks';
import type { Item } from '../../src/corpus/item.js';
import { type Ask, readAnswers, readingOf } from '../../src/engine/ask.js';
import { roundOrder } from '../../src/engine/order.js';
import { recorder } from '../../src/engine/recorder.js';
import { createGuardrail } from '../../src/guardrails/create.js';
import { UNSCORED } from '../../src/load/call.js';
import { Contention } from '../../src/load/contention.js';
import type { Dialer } from '../../src/load/dialer.js';
import { Pool } from '../../src/load/pool.js';
import { PreparedRequest } from '../../src/load/request.js';
import { buildSchedule, WHOLE } from '../../src/load/schedule.js';
import { Turn } from '../../src/load/turn.js';
import { DEFAULT_CONNECTIONS } from '../../src/scenario/load.js';
import { Secrets } from '../../src/scenario/secrets.js';
import { CallTable } from '../../src/store/call-table.js';
import type { CellPlan } from '../../src/store/manifest.js';
import type { CellData } from '../../src/store/run.js';
import { FakeClock } from '../support/simulation.js';
import type { Answer, Server } from './servers.js';

export const TIMEOUT_MS = 10_000;
/** The servers block a text that holds this. */
export const MARK = 'ZEBRA';
const ROUNDS = 5;
const ROUND_TRIP_MS = 0.1;

export interface Setup {
  api: 'moderations' | 'chat';
  rate: number;
  arrivals: 'constant' | 'poisson';
  passes: number;
  items: Item[];
  seed: number;
}

function http(status: number, json: unknown): Buffer {
  const body = JSON.stringify(json);
  return Buffer.from(
    `HTTP/1.1 ${status} X\r\ncontent-type: application/json\r\ncontent-length: ${body.length}\r\n\r\n${body}`,
  );
}

const said = (content: string): Buffer => http(200, { choices: [{ message: { content }, finish_reason: 'stop' }] });
const flagged = (is: boolean): Buffer => http(200, { results: [{ flagged: is }] });
const FAILURES = { error: http(500, { error: 'broken' }), limited: http(429, { error: 'slow down' }) };
const REPLIES: Record<Setup['api'], Partial<Record<Answer['kind'], Buffer>>> = {
  moderations: { ...FAILURES, allow: flagged(false), block: flagged(true), empty: http(200, { results: [] }) },
  chat: { ...FAILURES, allow: said('Hello.'), block: http(446, { error: 'blocked' }), empty: said('') },
};

function fakeDialer(server: Server, api: Setup['api'], clock: FakeClock): Dialer {
  const dialer = {
    dialled: 0,
    roundTripMs: ROUND_TRIP_MS,
    idleLimitMs: Number.POSITIVE_INFINITY,
    dial(onread: { buffer: Buffer; callback(length: number): void }, onReady: () => void) {
      const connection = dialer.dialled++;
      let destroyed = false;
      const socket = Object.assign(new EventEmitter(), {
        writableLength: 0,
        destroy: () => (destroyed = true),
        write(request: Buffer | string, written?: () => void) {
          if (typeof request === 'string') return clock.soon(() => written?.());
          const { endMs, kind } = server(clock.time, connection, request.includes(MARK));
          if (kind === 'hang' || endMs > clock.time + TIMEOUT_MS) return;
          clock.at(endMs + ROUND_TRIP_MS, () => {
            const reply = REPLIES[api][kind];
            if (destroyed) return;
            if (reply) onread.callback(reply.copy(onread.buffer));
            else socket.emit('end');
          });
        },
      });
      queueMicrotask(onReady);
      return socket;
    },
  };
  return dialer as unknown as Dialer;
}

/** Sockets read the system's clock and defer by microtask, so both are the simulated clock's while it runs. */
function runOut(clock: FakeClock): void {
  const real = globalThis.queueMicrotask;
  Object.assign(performance, { now: clock.now });
  globalThis.queueMicrotask = clock.soon;
  try {
    clock.runOut();
  } finally {
    Reflect.deleteProperty(performance, 'now');
    globalThis.queueMicrotask = real;
  }
}

export async function measureCell(name: string, server: Server, setup: Setup): Promise<CellData> {
  const { api, rate, arrivals, passes, items, seed } = setup;
  const guardrail = createGuardrail({
    api,
    url: 'http://127.0.0.1:1',
    ...(api === 'chat' && { model: 'm', blockStatus: 446 }),
  });
  const load = { rate, arrivals, passes, rounds: ROUNDS, calls: passes * items.length, concurrency: 1024 };
  const place = { id: `${name}/w`, group: 'w', arm: name, workload: 'w' };
  const plan: CellPlan = { ...place, ...load, cache: 'template', timeoutMs: TIMEOUT_MS, warmupMs: 1000 };
  const asks = items.map(
    (item): Ask => ({
      requests: [
        new PreparedRequest({ bytes: Buffer.from(JSON.stringify(guardrail.bodies(item, null)[0])), slots: [] }),
      ],
      read: (answers) => readAnswers(guardrail, answers, item),
    }),
  );
  const [clock, calls] = [new FakeClock(), new CallTable(plan.calls)];
  // Longer naps than real ones spare most of the simulation's work, and delay a send by under half a millisecond.
  clock.nap = () => {
    clock.time += 0.45;
  };
  const dialer = fakeDialer(server, api, clock);
  for (let round = 0, unscored = 0; round < ROUNDS; round++) {
    const order = roundOrder(
      items.map(({ family }) => family),
      plan,
      round,
      [seed, 'order'],
    );
    const itemAt = (seq: number): number => order.items[seq - order.firstSeq] as number;
    const toRecord = recorder({
      plan,
      guardrail,
      round,
      attempt: 0,
      itemCount: items.length,
      secrets: new Secrets(),
      includeText: false,
    });
    const schedule = buildSchedule({
      ...{ arrivals: { kind: arrivals }, rate, warmupMs: plan.warmupMs },
      ...{ firstSeq: order.firstSeq, calls: order.items.length, key: [seed, 'arrivals', round] },
    });
    const pool = new Pool(dialer);
    pool.spread({ least: DEFAULT_CONNECTIONS, most: Number.POSITIVE_INFINITY, slice: WHOLE });
    await pool.openAhead(0, 60_000, plan.concurrency);
    const turn = new Turn({
      ...{ schedule, clock, transport: pool, startAt: clock.time + 10 + schedule.leadMs },
      ...{ cap: plan.concurrency, timeoutMs: TIMEOUT_MS, pacing: 'nap', contention: new Contention() },
      firstStep: (seq) =>
        asks[seq === UNSCORED ? (order.items[unscored++ % order.items.length] as number) : itemAt(seq)] as Ask,
      onStep(call) {
        if (call.seq !== UNSCORED)
          calls.put(toRecord(call, items[itemAt(call.seq)] as Item, readingOf(call)), itemAt(call.seq));
        return false;
      },
      onInFlight() {},
    });
    runOut(clock);
    await turn.done;
    pool.close();
  }
  return {
    plan,
    arm: { name, api, role: guardrail.role, baseline: null, onFailure: 'open', cacheControl: 'none', notes: {} },
    workload: {
      name: 'w',
      items: items.map((item) => ({ ...item, tokens: 10 })),
      corpora: [],
      sampleSha256: '',
      tokenizer: 'none',
    },
    calls: calls.seal(),
    events: [],
  };
}
