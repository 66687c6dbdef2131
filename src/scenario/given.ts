import { isRecord } from '../base/json.js';

/** What a scenario holds besides its settings: code in place of a path, and items in place of a file. */
export type Given = ReadonlyMap<string, unknown>;

const isFilledList = (value: unknown): boolean => Array.isArray(value) && value.length > 0;

/**
 * Swaps code and items for names, by which `given` has them. So they are never copied, read for `${NAME}` or stored
 * with the scenario. A list of items becomes a list of its one name.
 */
export function setAside(scenario: Record<string, unknown>): { settings: Record<string, unknown>; given: Given } {
  const given = new Map<string, unknown>();
  const swap = (
    entry: unknown,
    place: string,
    keys: readonly string[],
    applies: (value: unknown) => boolean,
  ): unknown => {
    if (!isRecord(entry)) return entry;
    const names = keys
      .filter((key) => applies(entry[key]))
      .map((key) => {
        given.set(`${place}.${key}`, entry[key]);
        return [key, Array.isArray(entry[key]) ? [`${place}.${key}`] : `${place}.${key}`];
      });
    return names.length > 0 ? { ...entry, ...Object.fromEntries(names) } : entry;
  };
  const arm = (entry: unknown, place: string): unknown =>
    swap(entry, place, ['module', 'sign'], (value) => isRecord(value) || typeof value === 'function');
  const settings = Object.entries(scenario).map(([key, value]) => {
    // A feature's key may hold an arm too.
    if (!Array.isArray(value)) return [key, arm(value, key)];
    if (key === 'arms') return [key, value.map((entry, index) => arm(entry, `arms[${index}]`))];
    if (key !== 'workloads') return [key, value];
    return [key, value.map((entry, index) => swap(entry, `workloads[${index}]`, ['items'], isFilledList))];
  });
  return { settings: Object.fromEntries(settings), given };
}
