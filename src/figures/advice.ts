import { explainCause } from '../engine/diagnose.js';
import { CAUSES } from '../load/failure.js';
import type { FailureCause } from './delivery.js';

const CAUSES_SHOWN = 3;
const OVERLOAD = 'The server is overloaded or limits its rate: lower the rate.';
const QUEUED = 'Calls timed out in the queue for the cap: raise `concurrency`, or lower the rate.';

/** For causes that struck under load, after the check calls had shown that the arm is set up right. */
const ADVICE: [RegExp, string][] = [
  [/^HTTP 503/, `${OVERLOAD} If it limits its connections, lower \`connections\`.`],
  [/^HTTP (429|529)/, OVERLOAD],
  [new RegExp(`^${CAUSES.neverSent}`), QUEUED],
  [
    /^(timeout|HTTP (408|504))/,
    'Calls hung, or took longer than the time limit: raise `timeout`. `railgauge capacity` shows whether load is the cause.',
  ],
  [/^HTTP 40[17]/, 'The credentials were refused; a token may have expired. Use one that outlasts the run.'],
  [
    /^HTTP 403/,
    'The credentials may have expired, or a gateway blocks with this status: then name it in `blockStatus`.',
  ],
  [
    /^HTTP 4(00|13|22)/,
    'The server refused those items. Check its limit on length; `railgauge probe` shows its replies.',
  ],
  [
    /^HTTP 500|^an error /,
    'The server failed on those calls: read its log. If this is how a gateway blocks, match its message with `blocked`.',
  ],
  [
    new RegExp(`^(HTTP 5|${CAUSES.reset}|${CAUSES.cutShort}|${CAUSES.refused})`),
    'The server, or a proxy before it, dropped calls. Look in its log for a crash or a restart.',
  ],
  [new RegExp(`^${CAUSES.notHttp}`), 'Some replies were malformed. Check the server and any proxy before it.'],
  [/max_tokens/, 'The model ran out of tokens before its verdict: raise `max_tokens` in `body`.'],
];

function adviceOn(cause: string, saturated: boolean): string {
  if (saturated && cause === 'timeout') return OVERLOAD;
  return ADVICE.find(([pattern]) => pattern.test(cause))?.[1] ?? explainCause(cause);
}

/** The commonest causes, each with its count and what the server said of it. */
export const causesText = (causes: readonly FailureCause[]): string =>
  causes
    .slice(0, CAUSES_SHOWN)
    .map(({ cause, calls, message }) => `${cause} × ${calls}${message ? `, "${message}"` : ''}`)
    .join('; ');

export const adviceText = (causes: readonly FailureCause[], saturated: boolean): string =>
  [...new Set(causes.slice(0, CAUSES_SHOWN).map(({ cause }) => adviceOn(cause, saturated)))].join(' ');

/** The same for cells that failed for the same reasons, whatever their counts. */
export const causesKey = (causes: readonly FailureCause[]): string =>
  causes
    .slice(0, CAUSES_SHOWN)
    .map(({ cause, message }) => (message ? `${cause}: ${message.replace(/\d+/g, 'N')}` : cause))
    .sort()
    .join('; ');
