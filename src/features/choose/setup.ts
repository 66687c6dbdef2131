import { at } from '../../base/json.js';
import { listed } from '../../base/words.js';
import type { Manifest } from '../../store/manifest.js';
import type { Choice } from './choice.js';

const listAt = (value: unknown, key: string): unknown[] => [at(value, key) ?? []].flat();

/** How to set a candidate up so that it does what was measured: its threshold, or its parts and theirs. */
export function setupOf({ arm, threshold }: Choice, scenario: Manifest['scenario']): string {
  if (threshold !== null) return `Set ${arm} to block from a score of ${threshold}, with \`threshold\` on its arm.`;
  const keysOf = (name: unknown): unknown => listAt(scenario, 'arms').find((one) => at(one, 'name') === name);
  const named = (name: unknown): string => {
    const own = at(keysOf(name), 'threshold');
    return own === undefined ? String(name) : `${name} at threshold ${own}`;
  };
  const steps = listAt(keysOf(arm), 'cascade').map((step) => {
    const [below, from] = [at(step, 'allowBelow'), at(step, 'blockFrom')];
    const rules = [below !== undefined && `allow a score under ${below}`, from !== undefined && `block from ${from}`];
    const said = rules.filter(Boolean).join(', ');
    return said ? `${at(step, 'arm')} (${said})` : named(at(step, 'arm'));
  });
  if (steps.length > 0) return `${arm} is a cascade that asks in turn, until one decides: ${steps.join(', then ')}.`;
  const parts = listAt(keysOf(arm), 'all').map(named);
  if (parts.length > 0) return `${arm} asks ${listed(parts, parts.length)} side by side, and blocks if any does.`;
  return named(arm) === arm
    ? `Use ${arm} with its own verdicts, and set no threshold.`
    : `Use ${named(arm)}, as it was measured.`;
}
