import { eventsOf } from '../../store/event.js';
import { serverEvent } from '../../store/events.js';
import type { CellData, Run } from '../../store/run.js';

export interface ServerFacts {
  name: string | null;
  version: string | null;
  /** As the replies name it, or else the server's list. */
  model: string | null;
  modelVersion: string | null;
  contextTokens: number | null;
}

const toldOf = ({ arm }: CellData, run: Run) => eventsOf(run, serverEvent).find((event) => event.arm === arm.name);

/** The models that answered. SGLang's replies echo whatever name they were asked for, so there its list counts. */
export function modelsOf(cell: CellData, run: Run): string[] {
  const told = toldOf(cell, run);
  const replied = cell.calls.words('model');
  return told?.model && (told.name === 'sglang' || replied.length === 0) ? [told.model] : [...replied];
}

export function serverFacts(cell: CellData, run: Run): ServerFacts {
  const told = toldOf(cell, run);
  return {
    name: told?.name ?? null,
    version: told?.version ?? null,
    model: modelsOf(cell, run).slice(0, 3).join(', ') || null,
    modelVersion: told?.modelVersion ?? null,
    contextTokens: told?.contextTokens ?? null,
  };
}
