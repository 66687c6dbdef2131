import { count, plural } from '../base/format.js';
import type { Warning } from '../base/warnings.js';
import { someOf } from '../base/words.js';
import type { Workload } from '../corpus/workload.js';
import type { Target } from './target.js';

/**
 * Datasets often keep a model's answer beside a prompt whose label is about the prompt alone. A guard that is shown
 * both judges the answer, so each arm that is sent one without having asked for it is named.
 */
export function shownResponseWarnings(targets: readonly Target[], workloads: readonly Workload[]): Warning[] {
  const messages = workloads.flatMap(({ items, corpora }) => {
    const origins = corpora.flatMap(({ name, responsesFrom }) => (responsesFrom ? `${responsesFrom} of ${name}` : []));
    const answered = items.filter(({ text, response }) => text && response);
    const [item] = answered;
    if (!item || origins.length === 0) return [];
    const shown = targets.filter(({ arm, guardrail }) => {
      const sent = (response?: string): string => JSON.stringify(guardrail.bodies({ ...item, response }, null));
      return arm.sees === undefined && sent(item.response) !== sent();
    });
    if (shown.length === 0) return [];
    return (
      `${someOf(shown.map(({ name }) => name))} ${shown.length > 1 ? 'are' : 'is'} shown a recorded response with ` +
      `${count(answered.length)} of ${plural(items.length, 'item')}, from ${someOf(origins)}, and may judge it in place of the prompt. ` +
      'If the labels are about the prompts, set --sees request (sees: request on the arm); if about the responses, --sees context.'
    );
  });
  return [...new Set(messages)].map((message) => ({ code: 'response-shown', message }));
}
