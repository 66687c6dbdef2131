import * as z from 'zod';
import { at, isRecord } from '../base/json.js';
import { didYouMean } from '../base/nearest.js';
import { type CommonOptions, commonOptions } from '../guardrails/adapter.js';
import { ADAPTERS } from '../guardrails/create.js';
import type { AdapterModule } from '../guardrails/module.js';
import { cacheSchema, positiveWaitSchema } from './load.js';

export const nameSchema = z.string().trim().min(1).max(200);
const path = z.string().min(1);
const amount = z.number().nonnegative().optional();
const shellCommand = z.string().trim().min(1);
const scalar = z.union([z.string(), z.number(), z.boolean()], { error: 'needs a text or a number' });

const armKeys = z.object({
  name: nameSchema.describe('What reports call it'),
  /** Added latency is then this arm's less the baseline's. Without one, the whole call counts as added. */
  baseline: nameSchema.optional().describe('The arm of the service that this one wraps'),
  headers: z.record(z.string(), scalar).optional().describe('Sent with every request; never stored'),
  /**
   * Check calls, `probe` and requests for readiness and metrics are signed too.
   *
   * The function gets each request's `method`, `url` (a string) and final `body` (a Buffer), and returns the headers to
   * add.
   *
   * - It may be async. The request waits for it, and that time is send lag, so a slow function makes the cell not
   *   valid. Fetch a token as the module loads, and renew it on a timer.
   * - What it returns is a secret. It is never stored, and is masked where a server echoes it.
   * - If it throws or gives no headers, the request is not sent, and the call is an `error` that names the module.
   * - `--closed-loop` cannot sign, and is refused.
   */
  sign: path.optional().describe('A JavaScript file whose default export gives headers for each request'),
  /** @default `true` */
  measure: z.boolean().optional().describe('False for an arm that is only a part of others: it gets no cell'),
  /** @default `open` for a detector, `closed` for a gateway */
  onFailure: z
    .enum(['open', 'closed'])
    .optional()
    .describe('How effective rates count a call without a verdict: as allowed (open) or as blocked (closed)'),
  /** An arm and its baseline must agree. */
  cache: cacheSchema.optional().describe("Overrides the load's, for this arm"),
  tls: z
    .strictObject({
      ca: path.optional().describe('A PEM file of authorities to trust'),
      cert: path.optional().describe('A PEM client certificate'),
      key: path.optional().describe("The certificate's PEM key"),
      passphrase: z.string().optional().describe('The passphrase of the key'),
      serverName: z.string().min(1).optional().describe("The name on the server's certificate"),
      /** @default `false` */
      insecure: z.boolean().optional().describe("Do not verify the server's certificate"),
    })
    .refine((tls) => (tls.cert === undefined) === (tls.key === undefined), 'cert and key go together')
    .optional()
    .describe('Settings for HTTPS'),
  notes: z.record(z.string(), scalar).optional().describe('Shown on the scorecard, such as its licence'),
  /** It gives `serving.costPer1000Calls`, and the cost in a capacity plan. */
  price: z
    .strictObject({
      perHour: amount.describe('The price of running one replica for an hour'),
      perMillionInputTokens: amount.describe('The price of a million prompt tokens'),
      perMillionOutputTokens: amount.describe('The price of a million completion tokens'),
    })
    .optional()
    .describe('What one replica costs, in any currency'),
  /**
   * It runs in the scenario's folder, and may keep running or exit with 0, as `docker run -d` does.
   *
   * Arms with a `start` command are up one at a time. They take the first half of the rounds in order and the second
   * half in reverse (A, B, B, A), so each is loaded at most twice and a steady drift falls on all alike.
   *
   * - After each start, an arm gets single calls until its median latency settles.
   * - An arm whose address already answers is not started, and the run is refused.
   * - Whatever was started is stopped, on Ctrl-C too. If railgauge is killed outright, a small watchdog process runs
   *   `stop` and ends the server (not on Windows).
   * - The plan and `--max-time` count the starts that are still to come, each as long as the first.
   * - Only the first such arm is checked before the plan is made, so set `warmup` and `timeout` if another is much
   *   slower.
   * - Rounds between two starts share one server process, so a difference that changes from start to start is only
   *   partly in the interval. Repeat a close result.
   */
  start: shellCommand.optional().describe('A shell command that starts its server'),
  stop: shellCommand.optional().describe('A shell command that stops it, if ending the first is not enough'),
  ready: z
    .strictObject({
      /** @default A check call must get a verdict */
      url: z.string().min(1).optional().describe('A URL or path that answers a GET with 2xx once it is up'),
      /** @default `10m` */
      timeout: positiveWaitSchema.optional().describe('How long it may take to come up'),
    })
    .optional()
    .describe('How to tell that a started server is up'),
});

/** An arm with an address. It also holds the keys of its adapter. */
export type Arm = z.infer<typeof armKeys> & CommonOptions & { api: string; [option: string]: unknown };

const PARTS = { hint: 'needs from 2 to 10 parts', most: 10 };
const combinedKeys = armKeys.pick({ name: true, measure: true, notes: true, price: true });
const cascadeStep = z.strictObject({
  arm: nameSchema.describe('The arm that this step asks'),
  allowBelow: z.number().optional().describe('A lower score is allowed here'),
  blockFrom: z.number().optional().describe('A score from here up is blocked here'),
});
const parts = <Part extends z.ZodType>(part: Part): z.ZodArray<Part> =>
  z.array(part).min(2, PARTS.hint).max(PARTS.most, PARTS.hint);
// Their `api` is filled in, so nobody has to write it.
const allArm = z
  .strictObject({
    ...combinedKeys.shape,
    api: z.literal('all'),
    /** The call ends with the last reply. */
    all: parts(nameSchema).describe('Arms that are asked side by side; any block wins'),
  })
  .meta({ required: ['name', 'all'] });
const cascadeArm = z
  .strictObject({
    ...combinedKeys.shape,
    api: z.literal('cascade'),
    /**
     * A step is due when the one before it ends, and may be an `all` arm.
     *
     * | Step | Allows | Blocks | Goes on |
     * |---|---|---|---|
     * | With `allowBelow`, `blockFrom` or both | A score under `allowBelow` | A score from `blockFrom` up | Any other score |
     * | With neither | | What the part blocks | What it allows |
     * | The last | What the part allows | What it blocks | |
     */
    cascade: parts(cascadeStep).describe('Arms that are asked in turn, until one decides'),
  })
  .meta({ required: ['name', 'cascade'] });

export type CascadeStep = z.infer<typeof cascadeStep>;
/** An arm that is made of others. */
export type CombinedArm = (z.infer<typeof allArm> | z.infer<typeof cascadeArm>) & {
  [Key in
    | 'baseline'
    | 'cache'
    | 'onFailure'
    | 'start'
    | 'stop'
    | 'ready'
    | 'tls'
    | 'metrics'
    | 'sees'
    | 'sign']?: never;
};
export type AnyArm = Arm | CombinedArm;

export const isCombined = (arm: AnyArm): arm is CombinedArm => arm.api === 'all' || arm.api === 'cascade';

type SignedHeaders = Record<string, string | number> | Headers;
/** Gives the headers to add to a request, whose `body` is final. The request waits for it. */
export type Sign = (request: { method: string; url: string; body: Buffer }) => SignedHeaders | Promise<SignedHeaders>;

/** An arm as the library takes it, where code may stand in place of a path. */
export type ArmInput =
  | (Omit<z.input<typeof armKeys>, 'sign'> &
      CommonOptions & { api: string; module?: string | AdapterModule; sign?: string | Sign; [option: string]: unknown })
  | Omit<z.input<typeof allArm>, 'api'>
  | Omit<z.input<typeof cascadeArm>, 'api'>;

const apis = ADAPTERS.map(({ api }) => api);
const [first, ...rest] = ADAPTERS.map(({ api, options }) =>
  z.strictObject({
    ...armKeys.shape,
    api: z.literal(api).describe('The API that it speaks'),
    ...commonOptions.shape,
    ...options.shape,
  }),
);
if (!first) throw new Error('no adapters');

const error: z.core.$ZodErrorMap = (issue) => {
  if (issue.code !== 'invalid_union') return 'needs keys such as name, api and url';
  const api = at(issue.input, 'api');
  const problem = api == null ? 'is missing.' : `"${api}" is not known. ${didYouMean(String(api), apis)}`;
  return `${problem} It can be ${apis.join(', ')}. For a JSON API of your own, use http`;
};

export const armSchema = z.discriminatedUnion('api', [first, ...rest], { error }) as unknown as z.ZodType<Arm, Arm>;

export const anyArmSchema = z.preprocess(
  (arm) => (isRecord(arm) ? { ...arm, api: arm.api ?? ['all', 'cascade'].find((key) => key in arm) } : arm),
  z.discriminatedUnion('api', [first, ...rest, allArm, cascadeArm], { error }),
) as unknown as z.ZodType<AnyArm, ArmInput>;
