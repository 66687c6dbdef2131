import { count, plural } from '../../base/format.js';
import { isRecord } from '../../base/json.js';
import { someOf } from '../../base/words.js';
import type { Item } from '../item.js';
import { type Finding, type FindPersonal, KINDS, type Kind } from './recognisers.js';

/** `field` is such as `history` or `fields.client_ip`, and `name` the key that the text itself is under. */
export type TextVisitor<Result> = (text: string, field: string, name: string) => Result;

/** Shorter numbers are nothing personal, and fractions only look like it. */
export const isLongNumber = (value: unknown): value is number => Number.isInteger(value) && (value as number) >= 1e6;

/** In `{"phone": {"number": …}}`, it is the outer key that says what the value is. */
export const nameUnder = (outer: string, key: string): string =>
  /^(number|value|home|work|primary)$/i.test(key) ? outer : key;

function visitWithin(value: unknown, field: string, name: string, visit: TextVisitor<void>): void {
  if (typeof value === 'string' || isLongNumber(value)) visit(String(value), field, name);
  else if (Array.isArray(value)) for (const entry of value) visitWithin(entry, field, name, visit);
  else if (isRecord(value)) {
    for (const key in value) {
      visit(key, field, '');
      visitWithin(value[key], field === 'fields' ? `fields.${key}` : field, nameUnder(name, key), visit);
    }
  }
}

/** Visits every text of an item at any depth, with the keys of its objects. */
export function visitTexts(item: Item, visit: TextVisitor<void>): void {
  for (const field in item) visitWithin(item[field as keyof Item], field, field, visit);
}

export function replaced(
  text: string,
  findings: readonly Finding[],
  by: (value: string, found: Finding) => string,
): string {
  const pieces = findings.map(
    (found, at) => text.slice(findings[at - 1]?.end ?? 0, found.start) + by(text.slice(found.start, found.end), found),
  );
  return pieces.join('') + text.slice(findings.at(-1)?.end ?? 0);
}

/** A text that can be printed: each personal value gives way to its kind. */
export const masked = (text: string, find: FindPersonal): string =>
  replaced(text, find(text), (_, { kind }) => `<${kind}>`);

/** A log may use values as the names of its fields. */
const MOST_FIELDS = 200;

/** How many items hold each kind of personal value, and in which fields. It keeps no value. */
export class PersonalTally {
  /** Those that hold any. */
  items = 0;
  private readonly kinds = new Map<Kind, { items: number; fields: Map<string, number> }>();

  constructor(private readonly find: FindPersonal) {}

  add(item: Item, findIn: TextVisitor<Finding[]> = (text, _, name) => this.find(text, name)): void {
    const held = new Map<Kind, Set<string>>();
    visitTexts(item, (text, field, name) => {
      for (const { kind } of findIn(text, field, name))
        held.set(kind, (held.get(kind) ?? new Set<string>()).add(field));
    });
    if (held.size > 0) this.items++;
    for (const [kind, fields] of held) {
      const tally = this.kinds.get(kind) ?? { items: 0, fields: new Map<string, number>() };
      this.kinds.set(kind, tally);
      tally.items++;
      for (const field of fields) {
        const known = tally.fields.has(field) ? field : masked(field, this.find);
        const name = tally.fields.has(known) || tally.fields.size < MOST_FIELDS ? known : 'other fields';
        tally.fields.set(name, (tally.fields.get(name) ?? 0) + 1);
      }
    }
  }

  get figures(): { personal: Record<string, number>; personalFields: Record<string, Record<string, number>> } {
    const found = [...this.kinds];
    return {
      personal: Object.fromEntries([
        ...KINDS.map((kind) => [kind, 0]),
        ...found.map(([kind, { items }]) => [kind, items]),
      ]),
      personalFields: Object.fromEntries(found.map(([kind, { fields }]) => [kind, Object.fromEntries(fields)])),
    };
  }

  /** Such as `email in 450 items (fields.user_email 450, text 12)`. */
  get phrases(): string[] {
    return [...this.kinds]
      .sort(([, a], [, b]) => b.items - a.items)
      .map(([kind, { items, fields }]) => {
        const places = [...fields].sort(([, a], [, b]) => b - a).map(([field, held]) => `${field} ${count(held)}`);
        return `${kind} in ${plural(items, 'item')} (${someOf(places)})`;
      });
  }
}
