import { at, listAt, numberAt, stringAt } from '../../../base/json.js';
import { failed } from '../../json-reply.js';
import type { Reading, Stage, StageSpending, Usage } from '../../reading.js';

const STAGE_OF_TYPE = new Map<unknown, Stage>([
  ['input', 'input'],
  ['dialog', 'dialog'],
  ['generation', 'model'],
  ['tool_input', 'execution'],
  ['tool_output', 'execution'],
  ['output', 'output'],
]);

const stageOf = (rail: unknown): Stage | undefined => STAGE_OF_TYPE.get(at(rail, 'type'));

/** Only input, output and tool rails are marked with `stop`. For the others it shows in their decisions. */
const stops = (rail: unknown): boolean =>
  at(rail, 'stop') === true || listAt(rail, 'decisions').some((decision) => /^(stop$|refuse\b)/.test(`${decision}`));

/** What the rails in a generation log decided, if one of them ended the turn. */
export function railVerdict(log: unknown): Reading | undefined {
  const rail = listAt(log, 'activated_rails').find(stops);
  if (rail === undefined) return undefined;
  if (listAt(rail, 'executed_actions').some((action) => at(action, 'return_value', 'failed') === true)) {
    return failed('a rail failed');
  }
  // Retrieval rails have no entry of their own: they run inside the generation of the bot's message.
  if (stageOf(rail) === 'model') return { outcome: 'block', stage: 'retrieval' };
  return { outcome: 'block', stage: stageOf(rail), rail: stringAt(rail, 'name') };
}

/** The time and the tokens of each stage that ran, and of the whole call. */
export function spendingIn(log: unknown): StageSpending & Usage {
  const stats = at(log, 'stats');
  const statMs = (key: string): number | undefined => {
    const seconds = numberAt(stats, key);
    return seconds === undefined ? undefined : seconds * 1000;
  };
  const spending: StageSpending & Usage = {
    inputStageMs: statMs('input_rails_duration'),
    dialogStageMs: statMs('dialog_rails_duration'),
    modelStageMs: statMs('generation_rails_duration'),
    outputStageMs: statMs('output_rails_duration'),
    serverMs: statMs('total_duration'),
    promptTokens: numberAt(stats, 'llm_calls_total_prompt_tokens'),
    completionTokens: numberAt(stats, 'llm_calls_total_completion_tokens'),
  };
  const tokens = new Map<Stage, number>();
  for (const rail of listAt(log, 'activated_rails')) {
    const stage = stageOf(rail);
    if (!stage) continue;
    if (stage === 'execution') {
      spending.executionStageMs = (spending.executionStageMs ?? 0) + (numberAt(rail, 'duration') ?? 0) * 1000;
    }
    const calls = listAt(rail, 'executed_actions').flatMap((action) => listAt(action, 'llm_calls'));
    // NeMo counts a call whose model gave no usage as 0 tokens, where the count is in truth unknown.
    const counts = calls.map((call) => numberAt(call, 'total_tokens') || Number.NaN);
    tokens.set(
      stage,
      counts.reduce((total, count) => total + count, tokens.get(stage) ?? 0),
    );
  }
  for (const [stage, count] of tokens) {
    if (Number.isNaN(count)) spending.promptTokens = spending.completionTokens = undefined;
    else spending[`${stage}StageTokens`] = count;
  }
  return spending;
}
