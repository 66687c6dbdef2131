import * as z from 'zod';
import { InputError, messageOf } from '../../base/errors.js';
import { didYouMean } from '../../base/nearest.js';
import { toFraction, toMs } from '../../base/units.js';
import { LOAD_LIMITS, positiveWaitSchema } from '../../scenario/load.js';
import { parseAddress } from '../../serve/listen.js';
import { NO_FAULT } from '../../store/purpose.js';

const FORMS = 'hang, refuse, reset, status:503, slow:2s, garbage, garbage:json, truncate, overload:400';
const KINDS = ['hang', 'refuse', 'reset', 'status', 'slow', 'garbage', 'truncate', 'overload'];

/** What the proxy does, and to what share of the detector's calls. */
export type ProxyFault = { share: number } & (
  | { kind: 'hang' | 'refuse' | 'reset' | 'truncate' }
  | { kind: 'garbage'; json: boolean }
  | { kind: 'status'; status: number }
  | { kind: 'slow'; delayMs: number }
);
export type Fault = ProxyFault | { kind: 'overload'; rate: number; share: 1 };

/** Reads a case such as `status:503` or `hang@30%`. */
export function parseFault(text: string): Fault {
  const [, word = '', value, shareText] = /^([^:@]*)(?::([^@]*))?(?:@(.*))?$/s.exec(text) ?? [];
  const kind = word.trim().toLowerCase();
  const wrong = (fix: string): InputError => new InputError(`the case "${text}" ${fix}`);
  const share = shareText === undefined ? 1 : toFraction(shareText, `the share in "${text}"`);
  if (share === 0) throw wrong('would hit no call; give a share above 0%.');
  if (share < 1 && kind === 'refuse') throw wrong('cannot take a share: a port is closed to all. Use reset@SHARE.');
  switch (kind) {
    case 'hang':
    case 'refuse':
    case 'reset':
    case 'truncate':
      if (value !== undefined) throw wrong(`takes no value; write ${kind}, or ${kind}@30% for a share of calls.`);
      return { kind, share };
    case 'garbage':
      if (value !== undefined && value.trim() !== 'json') throw wrong('must be garbage or garbage:json.');
      return { kind, share, json: value !== undefined };
    case 'status':
      if (!/^\s*[2-5]\d\d\s*$/.test(value ?? '')) throw wrong('needs a status from 200 to 599, as in "status:503".');
      return { kind, share, status: Number(value) };
    case 'slow': {
      const delayMs = toMs(value ?? '', `the case "${text}"`);
      if (delayMs > LOAD_LIMITS.waitMs) throw wrong('is slower than the limit of 24h; use hang.');
      return { kind, share, delayMs };
    }
    case 'overload': {
      const rate = Number(value?.replace(/\/s\s*$/, ''));
      if (!(rate >= LOAD_LIMITS.minRate && rate <= LOAD_LIMITS.maxRate) || share < 1) {
        throw wrong('needs a rate of up to 1,000,000 calls a second and no share, as in "overload:400".');
      }
      return { kind, share: 1, rate };
    }
    default:
      throw wrong(`is not known. ${didYouMean(kind, KINDS)} Cases look like: ${FORMS}.`);
  }
}

const commandCase = z.strictObject({
  name: z
    .string()
    .regex(/^\w[\w.-]*$/, { error: 'needs a name of letters, digits, dots and hyphens' })
    .describe('What reports call the case.'),
  /** It runs in the scenario's folder, and the load starts when it has exited. */
  break: z.string().trim().min(1).describe('A shell command that causes the fault and then exits.'),
  /** That is after the case, after a `break` that failed, and on Ctrl-C. Recovery is timed from its start. */
  restore: z.string().trim().min(1).describe('A shell command that ends the fault. It always runs.'),
});
export type CommandCase = z.infer<typeof commandCase>;
export type FaultCase = string | CommandCase;

export const caseName = (faultCase: FaultCase): string => (typeof faultCase === 'string' ? faultCase : faultCase.name);
/** Whether a case's name is of the kind that `parseFault` reads, and not the user's name for a pair of commands. */
export const isBuiltIn = (name: string): boolean =>
  KINDS.includes(
    name
      .replace(/[:@].*/s, '')
      .trim()
      .toLowerCase(),
  );
export const isOverload = (faultCase: FaultCase): boolean =>
  typeof faultCase === 'string' && parseFault(faultCase).kind === 'overload';
export const needsProxy = (faultCase: FaultCase): boolean => typeof faultCase === 'string' && !isOverload(faultCase);

const httpUrl = z.url({ protocol: /^https?$/, error: 'needs a URL that starts with http:// or https://' });

const shape = z.strictObject({
  /** Write `PORT`, which is on loopback, or `HOST:PORT`. */
  listen: z.union([z.string(), z.number()]).optional().describe('Where the gateway expects its detector.'),
  /**
   * A path in it is put before the request's, unless that starts with it. For a private CA, set `NODE_EXTRA_CA_CERTS`.
   */
  upstream: httpUrl.optional().describe('The real detector.'),
  /** `railgauge proxy` starts one. */
  control: httpUrl.optional().describe('Instead of listen and upstream: the control URL of a running proxy.'),
  /** @default All but baselines */
  arms: z.array(z.string()).min(1).optional().describe('The arms to test. Others are not run.'),
  /**
   * Each is a word from the table below, or a pair of your own commands.
   *
   * | Case | The gateway sees |
   * |---|---|
   * | `hang` | Its request accepted, and no reply. When the fault is lifted, requests still waiting are cut, as by a restart |
   * | `refuse` | A closed port |
   * | `reset` | Its connection reset when the request arrives |
   * | `status:503` | That status, from 200 to 599, with a JSON error |
   * | `slow:2s` | The real reply, so much later |
   * | `garbage` | A 200 with an HTML body |
   * | `garbage:json` | A 200 with JSON that holds no verdict |
   * | `truncate` | The real headers and part of the body, then a closed connection |
   * | `overload:400` | Nothing broken: the same items at 400 calls a second, for about as long as the healthy cell |
   * | `{name, break, restore}` | Whatever your commands do |
   *
   * Write no space after the colon, or YAML reads a key and a value. Add a share, as in `status:500@30%`, to hit only
   * so many of the detector's calls, chosen by `seed`; `refuse` and `overload` take none. Kept-alive connections are
   * hit like new ones. `overload` and your own commands need no proxy.
   *
   * A case is one turn, so its latency intervals come from five stretches of time. It has no unscored load, since the
   * first calls under a fault are the ones that trip a breaker.
   */
  cases: z
    .array(
      z.union([z.string(), commandCase], { error: 'needs a case such as "status:503", or {name, break, restore}' }),
    )
    .min(1)
    .max(100)
    .describe('What to break, one case after another.'),
  /**
   * If it runs out, that gateway's later cases would start broken, so they are skipped and `faults` exits with 3.
   * @default `30s`, or 100 calls if that is longer
   */
  recovery: positiveWaitSchema.optional().describe('The longest wait for health after each case.'),
  /** The fault is still on, so they show how a hang ends. */
  longCalls: z
    .strictObject({
      timeout: positiveWaitSchema.describe('The timeout of these calls, such as 11m.'),
      /** @default `4` */
      count: z.int().min(1).max(100).optional().describe('How many are sent.'),
    })
    .optional()
    .describe('A few calls with a long timeout, sent when a case left calls unanswered.'),
});
export type Faults = z.infer<typeof shape>;

function checkFaults(faults: Faults, context: z.RefinementCtx): void {
  const problem = (message: string, ...path: (string | number)[]): void =>
    context.addIssue({ code: 'custom', message, path });
  const names = new Set<string>();
  let proxied: string | undefined;
  for (const [index, faultCase] of faults.cases.entries()) {
    const name = caseName(faultCase);
    if (names.has(name)) problem(`"${name}" is listed twice; remove or rename one`, 'cases', index);
    names.add(name);
    if (typeof faultCase !== 'string' && (name === NO_FAULT || isBuiltIn(name))) {
      problem(`"${name}" is the name of a built-in case; choose another`, 'cases', index, 'name');
    }
    try {
      if (needsProxy(faultCase)) proxied ??= name;
    } catch (error) {
      problem(messageOf(error), 'cases', index);
    }
  }
  const { listen, upstream, control } = faults;
  try {
    if (listen !== undefined && parseAddress(listen, 'it').port === 0) problem('needs a fixed port', 'listen');
  } catch (error) {
    problem(messageOf(error), 'listen');
  }
  if (control !== undefined && (listen ?? upstream) !== undefined) {
    problem('give either control, or listen and upstream', 'control');
  } else if ((listen === undefined) !== (upstream === undefined)) {
    problem('listen and upstream go together: where the gateway expects its detector, and the real detector');
  } else if (proxied !== undefined && (listen ?? control) === undefined) {
    problem(`the case "${proxied}" needs a proxy: add listen and upstream, or control`);
  }
}

export const faultsSchema = shape.superRefine(checkFaults);
