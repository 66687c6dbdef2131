import * as z from 'zod';
import { isRecord } from '../base/json.js';
/** A line of events.jsonl, as it was read. */
export interface RunEvent {
  type: string;
  cell?: string;
  [field: string]: unknown;
}

/** One type of event, with the fields that both its writer and its readers are held to. */
export interface EventKind<Fields extends object = object> {
  type: string;
  schema: z.ZodType<Fields>;
}

export type FieldsOf<Kind> = Kind extends EventKind<infer Fields> ? Fields : never;

export function defineEvent<Shape extends z.ZodRawShape>(
  type: string,
  shape: Shape,
): EventKind<z.output<z.ZodObject<Shape>>> {
  return { type, schema: z.object(shape) };
}

export function newEvent<Fields extends object>({ type }: EventKind<Fields>, fields: NoInfer<Fields>): RunEvent {
  return { type, ...fields };
}

/** The events of one kind. `unusableEvents` counts the damaged ones, which the summary warns of. */
export function eventsOf<Fields extends object>(
  { events }: { events: readonly RunEvent[] },
  { type, schema }: EventKind<Fields>,
): Fields[] {
  return events.flatMap((event) => (event.type === type ? (schema.safeParse(event).data ?? []) : []));
}

/** How many events are of none of these kinds, or lack a field of their own kind. */
export function unusableEvents(events: readonly RunEvent[], kinds: readonly EventKind[]): number {
  const schemas = new Map(kinds.map(({ type, schema }) => [type, schema]));
  return events.filter((event) => !schemas.get(event.type)?.safeParse(event).success).length;
}

export const isEvent = (line: unknown): line is RunEvent => isRecord(line) && typeof line.type === 'string';
