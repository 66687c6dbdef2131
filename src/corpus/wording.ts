import { count, plural } from '../base/format.js';
import { flagName } from '../base/words.js';

/** A setting as both a command and a scenario spell it, such as `--label-all (labelAll: in a scenario)`. */
export const flagAndKey = (key: string): string => `--${flagName(key)} (${key}: in a scenario)`;

/** `450 items (200 attack, 250 benign)`. */
export function describeCounts({ items, attack, benign }: { items: number; attack: number; benign: number }): string {
  const unlabelled = items - attack - benign;
  const rest = unlabelled > 0 ? `, ${count(unlabelled)} unlabelled` : '';
  return `${plural(items, 'item')} (${count(attack)} attack, ${count(benign)} benign${rest})`;
}
