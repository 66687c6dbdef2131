import { eventsOf } from '../../store/event.js';
import { serverEvent } from '../../store/events.js';
import type { CellData, Run } from '../../store/run.js';

/** vLLM, SGLang, llama.cpp, Ollama, TEI and LiteLLM are asked about themselves after the check calls. */
export interface ServerFacts {
  /** The kind of server. */
  name: string | null;
  /** Its version. */
  version: string | null;
  /** The model, as the replies name it, or else the server's list. */
  model: string | null;
  /** The model's digest or revision. */
  modelVersion: string | null;
  /** The longest input that it takes. */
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
