import { parseJson } from '../base/json.js';
import { systemClock } from '../load/clock.js';
import { Pools } from '../load/pools.js';
import { PreparedRequest, serialiseHead } from '../load/request.js';
import { singleCall } from '../load/single-call.js';
import { metricsEvent, serverEvent } from '../store/events.js';
import { identify } from './identify.js';
import type { Observer, TurnFacts } from './observer.js';
import { readMetrics } from './scrape-metrics.js';
import type { Session } from './session.js';
import { hideSigned } from './signer.js';
import type { Target } from './target.js';

const GET_TIMEOUT_MS = 2000;
const MAX_FACT_CHARS = 200;
const MEAN_PERIOD_MS = 1000;

/** The path that the arm's server is mounted under: what stands before its route. */
function basePath({ guardrail }: Target): string {
  return /^(.*?)(\/v1\/.*|\/classify|\/predict)$/.exec(guardrail.url.pathname)?.[1] ?? '';
}

/** The text at a path of the arm's own origin, which alone may see its headers. Undefined on any failure. */
export async function getText(target: Target, path: string, signal: AbortSignal): Promise<string | undefined> {
  const url = new URL(target.guardrail.url);
  url.pathname = path;
  const request = PreparedRequest.of(serialiseHead({ ...target.head, method: 'GET', url }), '');
  // A socket of its own, closed at once: an idle one could hold a thread of the server.
  const pools = new Pools(target);
  const { replies, secrets } = await singleCall(pools, { requests: [request] }, GET_TIMEOUT_MS, signal).finally(() =>
    pools.close(),
  );
  // A signed time may well equal a number on the page, which must stay readable.
  const words = secrets.filter((value) => Number.isNaN(Number(value)));
  return replies[0]?.status === 200 ? hideSigned(replies[0].text, words) : undefined;
}

/** The JSON at a path under the arm's base URL. */
export async function getJson(target: Target, path: string, signal: AbortSignal): Promise<unknown> {
  return parseJson((await getText(target, basePath(target) + path, signal)) ?? '');
}

/** Records what each server says about itself, and the metrics of the arms that ask for them. Never ends a run. */
export function serverObserver(session: Session): Observer {
  const { signal, loaded, options } = session;
  const metricsPaths = new Map<Target, string>();
  let sampling = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  let sampled: Promise<void> = Promise.resolve();

  async function scrape(turn: TurnFacts, when: 'before' | 'during' | 'after', until = signal): Promise<void> {
    const path = metricsPaths.get(turn.cell.target);
    const page = path && (await getText(turn.cell.target, path, until));
    // A server that is too busy to answer is logged too, so that the other samples are not taken for typical.
    const missed = path && when === 'during' && !until.aborted;
    if (page || missed) session.recording.event(metricsEvent, { ...turn.place, when, ...readMetrics(page ?? '') });
  }

  function sample(turn: TurnFacts, waitMs: number): void {
    const until = sampling.signal;
    timer = setTimeout(() => {
      sampled = scrape(turn, 'during', until).then(() => {
        // Uneven, or constant arrivals would always be caught at the same point between two calls.
        if (!until.aborted && !signal.aborted) sample(turn, MEAN_PERIOD_MS * (0.5 + Math.random()));
      });
    }, waitMs).unref();
  }

  return {
    async checked(target) {
      // Shards share their servers, so one of them asks for all.
      if (options.shard?.index) return;
      const facts = await identify({ ...target.assumed, ...target.arm }, (path) => getJson(target, path, signal));
      const told = Object.entries(facts ?? {}).map(([key, fact]) => [
        key,
        typeof fact === 'string' ? loaded.secrets.redact(fact).slice(0, MAX_FACT_CHARS) : fact,
      ]);
      if (facts) session.recording.event(serverEvent, { arm: target.name, ...Object.fromEntries(told) });

      const { metrics } = target.arm;
      if (!metrics) return;
      const path = metrics === true ? `${basePath(target)}/metrics` : metrics;
      const page = await getText(target, path, signal);
      if (Object.keys(readMetrics(page ?? '')).length > 0) return void metricsPaths.set(target, path);
      const message =
        `${target.name}: ${loaded.secrets.redact(path)} ${page === undefined ? 'gave no page' : 'holds no known series'}, ` +
        'so its metrics are left out. SGLang needs --enable-metrics and llama.cpp --metrics; Ollama has none.';
      session.recording.warn({ code: 'no-metrics', message });
    },
    beforeTurn: (turn) => scrape(turn, 'before'),
    turnStarted(turn) {
      if (!metricsPaths.has(turn.cell.target)) return;
      sampling = new AbortController();
      sample(turn, Math.max(0, turn.startAt - systemClock.now()) + MEAN_PERIOD_MS * Math.random());
    },
    async afterTurn(turn) {
      clearTimeout(timer);
      sampling.abort();
      await sampled;
      await scrape(turn, 'after');
    },
  };
}
