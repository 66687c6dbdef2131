import * as z from 'zod';
import { at } from '../base/json.js';
import { didYouMean } from '../base/nearest.js';
import { type CommonOptions, commonOptions } from '../guardrails/adapter.js';
import { ADAPTERS } from '../guardrails/create.js';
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

/** An arm also holds the keys of its adapter. */
export type Arm = z.infer<typeof armKeys> & CommonOptions & { api: string; [option: string]: unknown };

const apis = ADAPTERS.map(({ api }) => api);
const [first, ...rest] = ADAPTERS.map(({ api, options }) =>
  z.strictObject({ ...armKeys.shape, api: z.literal(api), ...commonOptions.shape, ...options.shape }),
);
if (!first) throw new Error('no adapters');

export const armSchema = z.discriminatedUnion('api', [first, ...rest], {
  error: (issue) => {
    if (issue.code !== 'invalid_union') return 'needs keys such as name, api and url';
    const api = at(issue.input, 'api');
    const problem = api == null ? 'is missing.' : `"${api}" is not known. ${didYouMean(String(api), apis)}`;
    return `${problem} It can be ${apis.join(', ')}`;
  },
}) as unknown as z.ZodType<Arm, Arm>;
