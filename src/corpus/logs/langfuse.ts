import { at, isRecord, parseJson } from '../../base/json.js';
import { textColumnOf } from '../mapping/columns.js';
import { isBlank } from '../mapping/context-parts.js';
import { isMessage } from '../mapping/dialects.js';
import { columnKey, type Fields, unpacked } from '../rows/row.js';
import { ANOTHER_ENTRY, isoTime, type Log } from './log.js';

/** An input is JSON inside a string, and in older CSV exports that string is JSON again. */
function decoded(value: unknown): unknown {
  const inner = typeof value === 'string' && /^"[[{]/.test(value) ? parseJson(value) : undefined;
  return unpacked(inner ?? value);
}

/** The request in what an integration logged, or in the arguments of an observed function. */
function requestIn(input: unknown): Fields | undefined {
  if (typeof input === 'string') return { messages: [{ role: 'user', content: input }] };
  if (Array.isArray(input) ? input.some(isMessage) : isMessage(input)) return { messages: [input].flat() };
  if (!isRecord(input)) return undefined;
  if (isRecord(input.kwargs)) return requestIn(input.kwargs) ?? requestIn(at(input, 'args', 0));
  const column = textColumnOf(Object.keys(input));
  const request = column && !isRecord(input[column]) ? requestIn(input[column]) : undefined;
  const { tools = input.functions, system = input.instructions, chunks = input.documents } = input;
  return request && { ...request, tools, system, chunks };
}

function callOf({ input, output, type: _, ...rest }: Fields, time: unknown): Fields {
  // Each score is a list of its values.
  const others = Object.entries(rest).map(([name, value]) => {
    const list = unpacked(value);
    return [name, Array.isArray(list) && list.length === 1 ? list[0] : value];
  });
  const reply = decoded(output);
  const given = decoded(input);
  return {
    route: rest.traceName || rest.name,
    ...Object.fromEntries(others),
    time: isoTime(time),
    output: typeof reply === 'string' ? { role: 'assistant', content: reply } : reply,
    ...(isBlank(given) ? { messages: undefined } : (requestIn(given) ?? { input: given })),
  };
}

const TELLING_NAME = /^\s*(trace.?id|html.?path|bookmarked)\s*$/i;
const NAMES = 'traceId traceName startTime dataType htmlPath bookmarked timestamp type name value input output'.split(
  ' ',
);
const BY_KEY = new Map(NAMES.map((name) => [columnKey(name), name]));

/** Blob storage spells the names with underscores, and a warehouse in capitals. */
const respelled = (row: Fields): Fields =>
  Object.fromEntries(Object.entries(row).map(([name, value]) => [BY_KEY.get(columnKey(name)) ?? name, value]));

/** Traces and observations, as the tables, the API and blob storage export them. */
export const langfuse: Log = {
  title: 'a Langfuse export',
  textHint: 'Export generations or traces with their input.',
  entriesOf(row) {
    if (!Object.keys(row).some((name) => TELLING_NAME.test(name))) return undefined;
    const fields = respelled(row);
    if ('bookmarked' in fields || 'htmlPath' in fields) {
      if ('timestamp' in fields && 'input' in fields) return { calls: [callOf(fields, fields.timestamp)], others: 0 };
    }
    if (!('traceId' in fields)) return undefined;
    if ('dataType' in fields && 'value' in fields) return ANOTHER_ENTRY;
    const type = typeof fields.type === 'string' ? fields.type.trim() : '';
    if (fields.startTime === undefined || !/^([A-Z]+|[Gg]eneration|[Ss]pan|[Ee]vent)$/.test(type)) return undefined;
    return /^generation$/i.test(type) ? { calls: [callOf(fields, fields.startTime)], others: 0 } : ANOTHER_ENTRY;
  },
};
