import * as z from 'zod';

const figure = z.number().optional();

/** What a server's metrics said at one moment, whatever names it has for them. */
export const metricsSchema = z.object({
  running: figure,
  waiting: figure,
  /** From 0 to 1. */
  kvUse: figure,
  // The rest count up from the server's start.
  cachedTokens: figure,
  promptTokens: figure,
  preemptions: figure,
  queueSeconds: figure,
  queueCount: figure,
  inferenceSeconds: figure,
  inferenceCount: figure,
});
export type Metrics = z.infer<typeof metricsSchema>;

/** A scrape before, during or after one turn of a cell. */
export const metricsEventSchema = metricsSchema.extend({
  type: z.literal('metrics'),
  cell: z.string(),
  round: z.number(),
  when: z.enum(['before', 'during', 'after']),
});
export type MetricsEvent = z.infer<typeof metricsEventSchema>;

/** The chosen fields of what an arm's server says about itself. */
export const serverEventSchema = z.object({
  type: z.literal('server'),
  arm: z.string(),
  name: z.string().optional(),
  version: z.string().optional(),
  model: z.string().optional(),
  /** A digest or revision. */
  modelVersion: z.string().optional(),
  contextTokens: figure,
});
export type ServerEvent = z.infer<typeof serverEventSchema>;
