import { InputError } from '../../base/errors.js';
import { roundMs } from '../../base/units.js';
import { roundOrder } from '../../engine/order.js';
import { type Cell, cellsOf, meanTokens } from '../../engine/plan.js';
import { Requests } from '../../engine/requests.js';
import { type ScenarioRunOptions, scoredMs } from '../../engine/scenario-run.js';
import type { Session } from '../../engine/session.js';
import type { Target } from '../../engine/target.js';
import { strataOf } from '../../engine/workloads.js';
import { percentilesOf } from '../../figures/sections.js';
import { systemClock } from '../../load/clock.js';
import { requestHeaders, splitWire } from '../../load/request.js';
import { isCombined } from '../../scenario/arm.js';
import { newSaltStem } from '../../sender/blanks.js';
import { Stock } from '../../sender/stock.js';
import { Shipment } from '../../sender/supply.js';
import { nearestRank } from '../../stats/percentile.js';
import { closedLoopEvent } from '../../store/events.js';

/** autocannon's own default. */
const CONNECTIONS = 10;
const CURVE = [0, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.975, 0.99, 0.995, 0.999, 0.9999];

function assertClosedLoopCanRun(targets: readonly Target[]): void {
  for (const { name, arm, guardrail } of targets) {
    if (arm.sign !== undefined)
      throw new InputError(`--closed-loop uses autocannon, which cannot wait for the sign of ${name}. Leave it out.`);
    if (isCombined(arm)) continue;
    if (guardrail.url.protocol === 'https:' && !arm.tls?.insecure) {
      throw new InputError(
        `--closed-loop uses autocannon, which never verifies certificates. To allow that for ${name}, set tls.insecure (--insecure).`,
      );
    }
  }
}

/** Repeats a cell with autocannon, which sends only when a reply has come and times from the send, and logs its claim. */
async function repeatClosedLoop(session: Session, cell: Cell): Promise<void> {
  const { plan, target, group } = cell;
  await session.arms.bringUp(cell);
  // Those that the run used now belong to the sender's thread.
  const requests = new Requests(target, group.workload.items, group.load.cache);
  const stock = new Stock(requests.itemCount, requests.cold);
  for (const delivery of new Shipment(0, requests).deliveries()) stock.add(delivery);
  if (requests.requestsPerCall(target) !== 1) {
    const message = 'No closed-loop contrast: autocannon cannot time a call that is made of several requests.';
    return session.recording.warn({ code: 'closed-loop-skipped', message, cell: plan.id });
  }
  session.progress.note(`Repeating ${plan.id} closed-loop, with autocannon…`);
  const { default: autocannon } = await import('autocannon');
  const order = roundOrder(strataOf(group.workload.items), { passes: plan.passes, rounds: 1 }, 0, [
    ...group.key,
    'order',
  ]);
  const texts = { replayed: { ...order, stem: newSaltStem() } };
  const overallRate = Math.max(1, Math.round(plan.rate));
  const needed = Math.ceil((plan.rate * target.expectedMs(meanTokens(group.workload))) / 1000);
  const connections = Math.min(plan.concurrency, plan.calls, overallRate, Math.max(CONNECTIONS, needed));
  const { url, method } = target.head;

  const latenciesMs: number[] = [];
  let [seq, lastReplyAt] = [0, 0];
  const startedAt = systemClock.now();
  const result = await new Promise<{ errors: number; non2xx: number }>((resolve, reject) => {
    const stop = (): void => running.stop();
    // A closed loop slows down with its server, so it needs a limit in time as well as in calls.
    const limit = setTimeout(stop, (2 * plan.calls * 1000) / plan.rate + plan.timeoutMs);
    const running = autocannon(
      {
        url: url.origin + url.pathname + url.search,
        method: method as 'POST',
        headers: requestHeaders(target.head),
        tlsOptions: target.tls,
        connections,
        overallRate,
        amount: plan.calls,
        timeout: Math.ceil(plan.timeoutMs / 1000),
        ignoreCoordinatedOmission: true,
        requests: [
          {
            setupRequest: (request) => {
              const step = stock.first(seq++ % plan.calls, texts);
              return { ...request, body: step.requests.map((one) => splitWire(one.fill(step.values ?? [])))[0]?.body };
            },
          },
        ],
      } as Parameters<typeof autocannon>[0],
      (error, totals) => {
        clearTimeout(limit);
        session.signal.removeEventListener('abort', stop);
        if (error) reject(error);
        else resolve(totals);
      },
    );
    running.on('response', (_client, _status, _bytes, ms) => {
      latenciesMs.push(roundMs(ms));
      lastReplyAt = systemClock.now();
    });
    session.signal.addEventListener('abort', stop);
  });
  if (session.signal.aborted) return;

  const sorted = Float64Array.from(latenciesMs).sort();
  // autocannon sends each second's calls at its start, so the last second counts whole.
  const seconds = Math.max(sorted.length / overallRate, (lastReplyAt - startedAt) / 1000);
  session.recording.event(closedLoopEvent, {
    cell: plan.id,
    connections,
    calls: sorted.length,
    achievedRate: sorted.length === 0 ? 0 : roundMs(sorted.length / seconds),
    failures: result.errors + result.non2xx,
    latencyMs: percentilesOf(sorted),
    curve: CURVE.filter((quantile) => (1 - quantile) * sorted.length >= 1).map((at): [number, number] => [
      at,
      nearestRank(sorted, at) ?? 0,
    ]),
  });
}

/** The options with every cell repeated closed-loop after the last round. */
export function withClosedLoop(options: ScenarioRunOptions): ScenarioRunOptions {
  return {
    ...options,
    review(groups, session) {
      assertClosedLoopCanRun(session.targets);
      if (cellsOf(groups).some(({ plan }) => plan.beside))
        throw new InputError('--closed-loop would run without load.background, so it is no contrast. Leave it out.');
      options.review?.(groups, session);
    },
    sequel: {
      plannedMs: scoredMs,
      async run(groups, session) {
        for (const cell of cellsOf(groups)) if (!session.signal.aborted) await repeatClosedLoop(session, cell);
      },
    },
  };
}
