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
  baseline: nameSchema.optional().describe('The arm of the service that this one wraps'),
  headers: z.record(z.string(), scalar).optional().describe('Sent with every request; never stored'),
  sign: path.optional().describe('A JavaScript file whose default export gives headers for each request'),
  measure: z.boolean().optional().describe('False for an arm that is only a part of others: it gets no cell'),
  onFailure: z.enum(['open', 'closed']).optional().describe('What a call without a verdict amounts to'),
  cache: cacheSchema.optional().describe("Overrides the load's, for this arm"),
  tls: z
    .strictObject({
      ca: path.optional().describe('A PEM file of authorities to trust'),
      cert: path.optional().describe('A PEM client certificate'),
      key: path.optional().describe("The certificate's PEM key"),
      passphrase: z.string().optional(),
      serverName: z.string().min(1).optional().describe("The name on the server's certificate"),
      insecure: z.boolean().optional().describe("Do not verify the server's certificate"),
    })
    .refine((tls) => (tls.cert === undefined) === (tls.key === undefined), 'cert and key go together')
    .optional(),
  notes: z.record(z.string(), scalar).optional().describe('Shown on the scorecard, such as its licence'),
  price: z
    .strictObject({ perHour: amount, perMillionInputTokens: amount, perMillionOutputTokens: amount })
    .optional()
    .describe('What one replica costs, in any currency'),
  start: shellCommand.optional().describe('A shell command that starts its server'),
  stop: shellCommand.optional().describe('A shell command that stops it, if ending the first is not enough'),
  ready: z
    .strictObject({
      url: z.string().min(1).optional().describe('A URL or path that answers a GET with 2xx once it is up'),
      timeout: positiveWaitSchema.optional().describe('How long it may take to come up; 10m by default'),
    })
    .optional(),
});

/** An arm with an address. It also holds the keys of its adapter. */
export type Arm = z.infer<typeof armKeys> & CommonOptions & { api: string; [option: string]: unknown };

const PARTS = { hint: 'needs from 2 to 10 parts', most: 10 };
const combinedKeys = armKeys.pick({ name: true, measure: true, notes: true, price: true });
const cascadeStep = z.strictObject({
  arm: nameSchema,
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
    all: parts(nameSchema).describe('Arms that are asked side by side; any block wins'),
  })
  .meta({ required: ['name', 'all'] });
const cascadeArm = z
  .strictObject({
    ...combinedKeys.shape,
    api: z.literal('cascade'),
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
  z.strictObject({ ...armKeys.shape, api: z.literal(api), ...commonOptions.shape, ...options.shape }),
);
if (!first) throw new Error('no adapters');

const error: z.core.$ZodErrorMap = (issue) => {
  if (issue.code !== 'invalid_union') return 'needs keys such as name, api and url';
  const api = at(issue.input, 'api');
  const problem = api == null ? 'is missing.' : `"${api}" is not known. ${didYouMean(String(api), apis)}`;
  return `${problem} It can be ${apis.join(', ')}`;
};

export const armSchema = z.discriminatedUnion('api', [first, ...rest], { error }) as unknown as z.ZodType<Arm, Arm>;

export const anyArmSchema = z.preprocess(
  (arm) => (isRecord(arm) ? { ...arm, api: arm.api ?? ['all', 'cascade'].find((key) => key in arm) } : arm),
  z.discriminatedUnion('api', [first, ...rest, allArm, cascadeArm], { error }),
) as unknown as z.ZodType<AnyArm, ArmInput>;
