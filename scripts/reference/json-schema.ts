import * as z from 'zod';
import { durationSchema, shareSchema } from '../../src/base/units.js';
import { type Features, scenarioKeys } from '../../src/product/feature.js';
import { scenarioSchema } from '../../src/scenario/schema.js';

export interface Schema {
  title?: string;
  description?: string;
  type?: string | string[];
  const?: unknown;
  enum?: unknown[];
  default?: unknown;
  format?: string;
  pattern?: string;
  minimum?: number;
  exclusiveMinimum?: number;
  maximum?: number;
  minItems?: number;
  maxItems?: number;
  items?: Schema | Schema[];
  properties?: Record<string, Schema>;
  required?: string[];
  anyOf?: Schema[];
  oneOf?: Schema[];
}

/** scenario.schema.json, which editors use for completion. */
export function publishedSchema(features: Features): object {
  const options = { io: 'input', target: 'draft-7', reused: 'ref' } as const;
  return { title: 'railgauge scenario', ...z.toJSONSchema(scenarioSchema(scenarioKeys(features)), options) };
}

const DURATION = z.toJSONSchema(durationSchema).pattern;

/** What a user may write, with nothing behind a `$ref`. Durations and shares have those words as their `title`. */
export function spelledOut(schema: z.ZodType): Schema {
  return z.toJSONSchema(schema, {
    io: 'input',
    target: 'draft-7',
    override({ zodSchema, jsonSchema }) {
      const { def } = zodSchema._zod;
      if (def.type === 'union' && def.options === shareSchema.def.options) jsonSchema.title = 'share';
      if (jsonSchema.pattern === DURATION) jsonSchema.title = 'duration';
    },
  }) as Schema;
}

/** The forms that a value may take. */
export function formsOf(schema: Schema): Schema[] {
  if (schema.title) return [schema];
  if (Array.isArray(schema.type)) return schema.type.map((type) => ({ ...schema, type }));
  return (schema.anyOf ?? schema.oneOf)?.flatMap(formsOf) ?? [schema];
}

/** The forms that have keys of their own, also as the entries of a list. */
export function objectsIn(schema: Schema): Schema[] {
  return formsOf(schema).flatMap((form) => {
    if (form.items) return [form.items].flat().flatMap(objectsIn);
    return form.properties ? [form] : [];
  });
}
