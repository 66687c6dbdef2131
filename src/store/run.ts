import * as z from 'zod';
import type { Warning } from '../base/warnings.js';
import type { CallTable } from './call-table.js';
import type { ArmRecord, CellPlan, Manifest, WorkloadRecord } from './manifest.js';

/** A line of events.jsonl. The code that needs a type of event declares its schema, and reads it with `eventsOf`. */
export interface RunEvent {
  type: string;
  cell?: string;
  [field: string]: unknown;
}

/** A cell with all that its figures are computed from. */
export interface CellData {
  plan: CellPlan;
  arm: ArmRecord;
  workload: WorkloadRecord;
  calls: CallTable;
  /** The events that name this cell. */
  events: RunEvent[];
}

/** A run folder, read back. */
export interface Run {
  manifest: Manifest;
  cells: CellData[];
  events: RunEvent[];
  /** Damage found while reading. */
  warnings: Warning[];
}

export function eventsOf<Event>(source: { events: readonly RunEvent[] }, schema: z.ZodType<Event>): Event[] {
  // Comparing the type first spares building an error for each event of another type.
  const type =
    schema instanceof z.ZodObject && schema.shape.type instanceof z.ZodLiteral ? schema.shape.type.values : null;
  return source.events.flatMap((event) => {
    const parsed = type?.has(event.type) === false ? null : schema.safeParse(event);
    return parsed?.success ? [parsed.data] : [];
  });
}

/** The cell that took turns with this one as its arm's baseline. */
export function baselineOf(cell: CellData, run: Run): CellData | undefined {
  return run.cells.find(({ plan }) => plan.group === cell.plan.group && plan.arm === cell.arm.baseline);
}
