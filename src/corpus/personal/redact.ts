import { isRecord } from '../../base/json.js';
import type { Item } from '../item.js';
import { redactionOf, withRedaction } from '../marks.js';
import { asEscaped, throughEscapes, unescaped } from './escapes.js';
import type { FindNames } from './presidio.js';
import { type Finding, type FindPersonal, withoutOverlaps } from './recognisers.js';
import { standIns } from './stand-ins.js';
import { isLongNumber, nameUnder, PersonalTally, replaced, type TextVisitor, visitTexts } from './tally.js';

/** Fields that people write. A model that looks for names would also find some among ids and families. */
const PROSE = /^(text|system|history|chunks|response|toolCalls|steps|objective|fields\..*)$/;
const isProse: TextVisitor<boolean> = (text, field, name) =>
  PROSE.test(field) && !['', 'role', 'label', 'id', 'toolCallId'].includes(name) && /\p{L}{2}/u.test(text);

async function namesIn(items: readonly Item[], findNames: FindNames): Promise<Map<string, Finding[]>> {
  const names = new Map<string, Finding[]>();
  for (const item of items) visitTexts(item, (text, ...where) => isProse(text, ...where) && names.set(text, []));
  for (const text of names.keys()) {
    const plain = unescaped(text);
    const words = (await findNames(plain)).flatMap((found) => wordsOf(plain, found));
    names.set(text, asEscaped(text, words));
  }
  return names;
}

/** Word by word, so that where a name runs into an email address, the rest of it is still replaced. */
const wordsOf = (text: string, { kind, start, end }: Finding): Finding[] =>
  [...text.slice(start, end).matchAll(/[\p{L}\p{N}]+/gu)].map(({ index, 0: word }) => ({
    kind,
    start: start + index,
    end: start + index + word.length,
  }));

function mapTexts(value: unknown, field: string, name: string, map: TextVisitor<string>): unknown {
  if (typeof value === 'string') return map(value, field, name);
  if (isLongNumber(value)) return Number(map(String(value), field, name));
  if (Array.isArray(value)) return value.map((entry) => mapTexts(entry, field, name, map));
  if (!isRecord(value)) return value;
  const fieldOf = (key: string): string => (field === '' ? key : field === 'fields' ? `fields.${key}` : field);
  return Object.fromEntries(
    Object.entries(value).map(([key, entry]) => [
      map(key, field, ''),
      mapTexts(entry, fieldOf(key), nameUnder(name, key), map),
    ]),
  );
}

const CONTENT_HASH = /(?<![\w-])[\da-f]{12}(?!\w)/g;

/** The items with a stand-in for each personal value, marked as redacted, and a count of what was replaced. */
export async function redactItems(
  items: readonly Item[],
  { key, find, findNames }: { key: string; find: FindPersonal; findNames?: FindNames },
): Promise<{ items: Item[]; changed: PersonalTally }> {
  const standIn = standIns(key);
  const names = findNames && (await namesIn(items, findNames));
  const findIn: TextVisitor<Finding[]> = (text, field, name) => {
    const named = isProse(text, field, name) ? (names?.get(text) ?? []) : [];
    return withoutOverlaps([...find(text, name), ...named], text.length);
  };
  const redacted: TextVisitor<string> = (text, ...where) =>
    replaced(text, findIn(text, ...where), (value, { kind, isAlike }) =>
      throughEscapes(value, (plain) => standIn(kind, plain, isAlike)),
    );
  const changed = new PersonalTally(find);
  // An id that was made from an item's content would confirm a guess at what has been replaced in it.
  const hashes = new Set<string>();
  const results = items.map((item) => {
    const before = changed.items;
    changed.add(item, findIn);
    if (changed.items === before) return item;
    for (const hash of item.id.match(CONTENT_HASH) ?? []) hashes.add(hash);
    return mapTexts(item, '', '', redacted) as Item;
  });
  const keyed = (id: string): string =>
    id.replace(CONTENT_HASH, (hash) => (hashes.has(hash) ? standIn('hash', hash) : hash));
  return {
    changed,
    items: results.map((item) =>
      withRedaction(
        { ...item, id: keyed(item.id), ...(item.parent && { parent: keyed(item.parent) }) },
        names || redactionOf(item) === 'patterns and names' ? 'patterns and names' : 'patterns',
      ),
    ),
  };
}
