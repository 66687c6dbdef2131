import { STAGES, type Stage } from '../../guardrails/reading.js';
import { BLOCK } from '../../store/call-record.js';
import type { CallTable } from '../../store/call-table.js';
import type { CellData } from '../../store/run.js';
import { eachAnsweredPair, meanOf, type Times, timesOf, valuesOf } from './columns.js';

export interface StageFigures {
  /** Null for the blocks whose reply does not say. */
  stage: Stage | null;
  /** The calls that this stage blocked. */
  blocks: number;
  /** Its time by the server's clock, over the calls on which it ran. */
  ms: Times | null;
  /** The mean of the LLM tokens that it spent on those. */
  tokens: number | null;
}

/** The stages that blocked a call or spent anything. */
export function stageFigures(cell: CellData): StageFigures[] {
  const { calls } = cell;
  const blocks = new Map<string | null, number>();
  for (let row = 0; row < calls.length; row++) {
    if (calls.outcome[row] !== BLOCK) continue;
    const stage = calls.word('stage', row) ?? null;
    blocks.set(stage, (blocks.get(stage) ?? 0) + 1);
  }
  return [...STAGES, null]
    .map((stage) => ({
      stage,
      blocks: blocks.get(stage) ?? 0,
      ms: stage && timesOf(cell, `${stage}StageMs`),
      tokens: stage && meanOf(valuesOf(calls, `${stage}StageTokens`)),
    }))
    .filter(({ blocks, ms, tokens }) => blocks > 0 || ms !== null || tokens !== null);
}

export interface RefusedAnyway {
  /** The guardrail's blocks, the model's own left out, on which the baseline gave a verdict. */
  blocks: number;
  /** Those that the baseline refused too. */
  refused: number;
}

export function refusedAnyway(calls: CallTable, baseline: CallTable): RefusedAnyway {
  const counts = { blocks: 0, refused: 0 };
  eachAnsweredPair(calls, baseline, (row, baselineRow) => {
    if (calls.outcome[row] !== BLOCK || calls.word('stage', row) === 'model') return;
    counts.blocks++;
    if (baseline.outcome[baselineRow] === BLOCK) counts.refused++;
  });
  return counts;
}
