import { figure, percent, setting } from '../base/format.js';
import type { Warning, WarningCode } from '../base/warnings.js';
import { CLIENT_CAUSES } from '../load/failure.js';
import { gradeSendLag } from '../load/send-lag.js';
import { PERCENTILE_NAMES } from '../stats/estimate.js';
import { rulesOf } from '../store/purpose.js';
import { adviceText, causesKey, causesText } from './advice.js';
import { causedTimeouts, type Flaw, pausesOf, sendLagOf } from './audit.js';
import type { CoreFigures } from './cell.js';
import { MIN_CALLS } from './intervals.js';
import { MEASURES } from './measures.js';
import { burstSizeOf, STRETCHES } from './saturation.js';
import { populationText, takesTwoTimes } from './traffic-times.js';

const MIN_TURN_LATENCIES = 20;
const MAX_BLOCKED_SHARE = 0.05;
const MAX_RESENT_SHARE = 0.001;

const isQueued = ({ waitMs, sendLagMs }: CoreFigures): boolean => (waitMs.p50 ?? 0) > (sendLagMs.p50 ?? 0);
const pauseOf = ({ readLag }: CoreFigures): string =>
  `railgauge itself was paused for up to ${figure(readLag?.maxMs ?? 0)} ms while replies waited to be read`;
const lagOf = ({ sendLagMs, answeredP99Ms }: CoreFigures): string =>
  `a p99 of ${figure(sendLagMs.p99)} ms${answeredP99Ms === null ? '' : `, in calls with a p99 of ${figure(answeredP99Ms)} ms`}`;

const FLAWS: Record<Flaw, (cell: CoreFigures) => string> = {
  /**
   * @warning generator-overloaded The p99 of send lag is past both 10 ms and a quarter of the p99 of answered calls. Or
   * read lag raises the p99 by both 25 ms and a quarter, one pause passes both 500 ms and a quarter of the p99, or over
   * a tenth of the timeouts had a reply waiting, or lost a quarter of their time to send lag.
   */
  'generator-overloaded': (cell) =>
    sendLagOf(cell) !== 'spoiled'
      ? `Not valid: ${pauseOf(cell)}, so the figures describe this machine rather than the server. Free up its cores and memory, keep it awake, and run again.`
      : `Not valid: railgauge itself sent late (${causedTimeouts(cell) ? `by up to ${figure(cell.sendLagMs.max)} ms, in calls that then timed out` : `send lag with ${lagOf(cell)}`}), so the figures describe this machine ` +
        'rather than the server. Free up its cores, lower the rate, or spread a `run` over more of them with --workers.',
  'client-exhausted': (cell) =>
    `Not valid: ${cell.causes.find(({ cause }) => CLIENT_CAUSES.includes(cause))?.cause}. That is this machine's ` +
    "limit, not the server's fault. Raise it (ulimit -n, or the local port range), or lower `concurrency`.",
  'no-verdicts': ({ causes, saturated }) =>
    `Not valid: no call got a verdict (${causesText(causes)}). ${adviceText(causes, saturated)}`,
  'baseline-not-valid': ({ baseline }) =>
    `Not valid: its added latency rests on the cell of ${baseline}, which is not valid. Mend that, and run again.`,
  'load-not-delivered': () =>
    'Not valid: load that was to run beside this cell was not delivered, so its server may have had an easier time than stated.',
  'no-calls': ({ skipped }) =>
    skipped ? `Skipped: ${skipped}.` : 'Not valid: the run ended before any call of this cell did.',
};

const STREAM_TIMES = ['firstTokenMs', 'longestGapMs'] as const;

type Check = (cell: CoreFigures) => string | false;

/** By code. Each gives the symptom, the likely cause and what to try. */
const CHECKS: Partial<Record<WarningCode, Check>> = {
  /**
   * @warning send-lag For sends, the p99 of the lag is past both 1 ms and a tenth of the p99 of answered calls, or past
   * 50 ms. The same holds for its share of a stream's first token and longest pause. `compare`, `capacity` and `trend`
   * also give it where the lateness could change what they find.
   */
  'send-lag': (cell) => {
    const advice = 'This machine is probably busy: stop other work on it, or run from another.';
    // In a long queue for the cap, many small delays add up, and the queue is what to mend.
    if (sendLagOf(cell) === 'noticeable' && !(cell.saturated && isQueued(cell))) {
      return `railgauge itself sent some calls late (send lag with ${lagOf(cell)}), so times read high by up to that much. ${
        isQueued(cell) ? `Most calls waited longer for the cap of ${cell.inFlight.cap}: raise \`concurrency\`.` : advice
      }`;
    }
    if (pausesOf(cell) === 'noticeable') return `${pauseOf(cell)}, so times read high. ${advice}`;
    const [late] = STREAM_TIMES.flatMap((time) => {
      const errorMs = cell.generatorErrorIn[time]?.p99 ?? 0;
      if (cell.saturated || gradeSendLag(errorMs, cell[time]?.p99.value ?? 0) === 'fine') return [];
      return `railgauge itself ran late, so the p99 of the ${MEASURES[time].name} reads high by up to ${figure(errorMs)} ms. ${advice}`;
    });
    return late ?? false;
  },
  /** @warning slow-connections Their median is over 1.5 times the rest's plus 2 ms, and chance cannot explain it. */
  'slow-connections': ({ byConnection }) => {
    if (!byConnection?.slow) return false;
    const { connections, share, p50Ms, othersP50Ms } = byConnection.slow;
    return (
      `Latency differs by connection: ${percent(share)} of calls, on ${connections} of ${byConnection.used} connections, ` +
      `had a median of ${figure(p50Ms)} ms, and the rest ${figure(othersP50Ms)} ms. A replica behind the address is ` +
      'probably slow. Measure each replica directly, or raise `connections` to get their shares more exactly.'
    );
  },
  saturated: (cell) =>
    cell.saturated &&
    `Saturated: the backlog grew through each turn, so a longer run would give higher percentiles. ${
      (cell.waitMs.p50 ?? 0) > 0
        ? `Calls queued for the cap of ${cell.inFlight.cap}: raise \`concurrency\`, or`
        : `The server cannot keep up with ${setting(cell.rate)} ${cell.mostSteps ? 'tasks' : 'calls'} a second:`
    } lower the rate; \`railgauge capacity\` finds the highest.`,
  'failed-calls': (cell) =>
    cell.causes.length > 0 &&
    `${percent(cell.errorRate.value ?? 0)} of calls got no verdict (${causesText(cell.causes)}). They rank at the timeout of ` +
      `${figure(cell.timeoutMs)} ms${cell.mostSteps ? `, times the ${cell.mostSteps} steps of the longest task,` : ''} in the percentiles. ${adviceText(cell.causes, cell.saturated)}`,
  /** @warning many-resent It is given above 0.1% of the calls. */
  'many-resent': ({ resent, calls }) =>
    resent > Math.max(2, MAX_RESENT_SHARE * calls) &&
    `${percent(resent / calls)} of calls found their socket closed and were sent again, and a gate counts them as possible errors. A short ` +
      "keep-alive does that, but so does a worker that crashes: read the server's log.",
  'not-streamed': ({ unstreamedCalls, outcomes, firstTokenMs, addedFirstTokenMs, addedCalls, baseline }) => {
    if (unstreamedCalls > 0) {
      const effect = firstTokenMs
        ? 'Their first token counts as coming at their end'
        : 'So no first token or pause was timed';
      return (
        `The arm asked for a stream, but the server did not stream ${percent(unstreamedCalls / outcomes.allow)} of its ` +
        `answers. ${effect}. Streaming may be off on the server, or a gateway may hold answers back to check them whole.`
      );
    }
    const added = addedFirstTokenMs?.p50;
    return (
      Boolean(addedCalls && added?.value === null && !added.censored) &&
      `It streamed, but its baseline did not, so what it adds to the first token is unknown. Stream ${baseline} too.`
    );
  },
  'few-calls': (cell) => {
    const calls = cell.addedCalls || cell.calls;
    const unbounded = PERCENTILE_NAMES.filter((name) => calls < MIN_CALLS[name]);
    return (
      unbounded.length > 0 &&
      `Too few ${cell.mostSteps ? 'tasks' : 'calls'} (${calls}${calls < cell.calls ? ' not blocked' : ''}) to give the ${unbounded.join(' or ')} an ` +
        `upper bound: a p99 needs ${MIN_CALLS.p99}, and a p95 ${MIN_CALLS.p95}. Add passes or items.`
    );
  },
  'short-turns': ({ plannedCalls, plannedRounds, rate, outcomeMs, saturated, tooShortToTell }) => {
    const turnMs = (plannedCalls / plannedRounds / rate) * 1000;
    if (tooShortToTell) {
      return (
        `A turn lasts ${figure(turnMs / 1000)} s, too short to tell whether the server keeps up, and its latency looks ` +
        'like a growing backlog. So the percentiles have no upper bound. Add passes, use fewer rounds, or lower the rate.'
      );
    }
    const medianMs = (outcomeMs.allow ?? outcomeMs.block)?.p50 ?? 0;
    return (
      !saturated &&
      turnMs < MIN_TURN_LATENCIES * medianMs &&
      `A turn lasts ${figure(turnMs / 1000)} s, under twenty median latencies (${figure(medianMs)} ms each), which ` +
        'may be too short for queues to settle. Add passes, or use fewer rounds.'
    );
  },
  'few-bursts': ({ arrivals, plannedCalls, plannedRounds }) =>
    burstSizeOf(arrivals) > 1 &&
    plannedCalls / plannedRounds < STRETCHES * burstSizeOf(arrivals) &&
    `A turn holds fewer than ${STRETCHES} bursts, too few to show a backlog that grows from one to the next. Add ` +
      'passes, or use fewer rounds.',
  /** @warning blocks-set-percentiles One median is 1.5 times the other. */
  'blocks-set-percentiles': (cell) => {
    const { addedBasis, outcomes, outcomeMs, calls, trafficTimes } = cell;
    if (addedBasis !== 'whole-call' || !trafficTimes || !takesTwoTimes(cell)) return false;
    return (
      `Blocks take ${figure(outcomeMs.block?.p50)} ms at the median and allows ${figure(outcomeMs.allow?.p50)} ms, so the ` +
      `percentiles depend on the corpus, of which ${percent(outcomes.block / calls)} was blocked. The p50 ` +
      `${populationText(trafficTimes)} is ${figure(trafficTimes.addedMs.p50.value)} ms, and limits are held there too.` +
      (trafficTimes.attackShare === null ? ' State `traffic.attackShare` to get the figures for your own traffic.' : '')
    );
  },
  /** @warning blocks-lighten-load It is given when over 5% of the calls were blocked. */
  'blocks-lighten-load': ({ addedBasis, outcomes, calls }) =>
    addedBasis === 'baseline' &&
    outcomes.block > MAX_BLOCKED_SHARE * calls &&
    `${percent(outcomes.block / calls)} of calls were blocked and may never have reached the model, which then had less ` +
      'load than in the baseline, so added latency can read low. Confirm it on a benign-only workload.',
};

/** For the warnings whose advice depends on the cause: what tells one cause from another. */
const CAUSES_OF: Partial<Record<WarningCode, (cell: CoreFigures) => string>> = {
  'failed-calls': ({ causes }) => causesKey(causes),
  'no-verdicts': ({ causes }) => causesKey(causes),
  'client-exhausted': ({ causes }) => causesKey(causes.filter(({ cause }) => CLIENT_CAUSES.includes(cause))),
  'generator-overloaded': (cell) => (sendLagOf(cell) === 'spoiled' ? 'send lag' : 'read lag'),
  'send-lag': (cell) => (sendLagOf(cell) === 'fine' ? 'read lag' : isQueued(cell) ? 'cap' : 'send lag'),
  'short-turns': ({ tooShortToTell }) => (tooShortToTell ? 'may be growing' : 'unsettled'),
  saturated: ({ waitMs }) => ((waitMs.p50 ?? 0) > 0 ? 'cap' : 'server'),
};

/** These hold whether or not the cell's times are valid. */
const ABOUT_THE_PLAN = ['few-calls', 'not-streamed', 'blocks-lighten-load'];

/** A late generator can cause timeouts, but no error that a server sent. The other flaws name the causes themselves. */
const failsRegardless = ({ outcomes, flaws }: CoreFigures): boolean =>
  outcomes.error + outcomes.unreadable > 0 && !flaws.includes('no-verdicts') && !flaws.includes('client-exhausted');

export function cellWarnings(cell: CoreFigures): Warning[] {
  const warning = (code: WarningCode, message: string): Warning => {
    const cause = CAUSES_OF[code]?.(cell);
    return { code, message, cell: cell.id, ...(cause && { cause }) };
  };
  const flaws = cell.flaws.map((flaw) => warning(flaw, FLAWS[flaw](cell)));
  const { warnings } = rulesOf(cell);
  if (warnings === 'none') return [];
  if (cell.calls === 0) return flaws;
  const applies = (code: WarningCode): boolean =>
    warnings === 'all'
      ? cell.valid || ABOUT_THE_PLAN.includes(code) || (code === 'failed-calls' && failsRegardless(cell))
      : code === 'send-lag';
  return flaws.concat(
    (Object.entries(CHECKS) as [WarningCode, Check][]).flatMap(([code, check]) => {
      const message = applies(code) && check(cell);
      return message ? [warning(code, message)] : [];
    }),
  );
}
