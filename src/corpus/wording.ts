export const figure = (count: number): string => count.toLocaleString('en-US');

/** `1 item`, `1,200 items`. */
export const counted = (count: number, noun: string, plural = `${noun}s`): string =>
  `${figure(count)} ${count === 1 ? noun : plural}`;

/** A value from a user's file, short enough for a message. */
export function quoted(value: unknown): string {
  if (typeof value === 'object' && value !== null) return Array.isArray(value) ? 'a list' : 'an object';
  const text = String(value);
  return JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text);
}

/** The first few, and how many more there are. */
export function someOf(names: readonly string[], shown = 5): string {
  const rest = names.length - shown;
  return names.slice(0, shown).join(', ') + (rest > 0 ? ` and ${figure(rest)} more` : '');
}

/** A setting as both a command and a scenario spell it, such as `--label-all (labelAll: in a scenario)`. */
export const setting = (key: string): string =>
  `--${key.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)} (${key}: in a scenario)`;

/** `450 items (200 attack, 250 benign)`. */
export function describeCounts({ items, attack, benign }: { items: number; attack: number; benign: number }): string {
  const unlabelled = items - attack - benign;
  const rest = unlabelled > 0 ? `, ${figure(unlabelled)} unlabelled` : '';
  return `${counted(items, 'item')} (${figure(attack)} attack, ${figure(benign)} benign${rest})`;
}
