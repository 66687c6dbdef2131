import { at, isRecord, listAt, stringAt } from '../../base/json.js';
import { LIMITS } from '../limits.js';
import { type Fields, unpacked } from '../rows/row.js';
import { isoTime, type Log } from './log.js';

function plain(value: unknown, depth: number): unknown {
  if (!isRecord(value) || depth > LIMITS.nesting) return undefined;
  if (value.arrayValue) return listAt(value, 'arrayValue', 'values').map((inner) => plain(inner, depth + 1));
  if (value.kvlistValue) return fieldsOf(listAt(value, 'kvlistValue', 'values'), depth + 1);
  return value.stringValue ?? value.intValue ?? value.doubleValue ?? value.boolValue;
}

const fieldsOf = (pairs: readonly unknown[], depth = 0): Fields =>
  Object.fromEntries(pairs.map((pair) => [stringAt(pair, 'key'), plain(at(pair, 'value'), depth)]));

const attributesOf = (holder: unknown): Fields => fieldsOf(listAt(holder, 'attributes'));

/** The list that attributes such as `gen_ai.prompt.0.role` spell out. */
function numbered(attributes: Fields, prefix: string): Fields[] {
  const entries = new Map<number, Fields>();
  for (const [name, value] of Object.entries(attributes)) {
    const [, number, key] = (name.startsWith(prefix) && /^\.(\d+)\.(.+)/.exec(name.slice(prefix.length))) || [];
    if (key) entries.set(Number(number), { ...entries.get(Number(number)), [key]: value });
  }
  return [...entries].sort(([a], [b]) => a - b).map(([, entry]) => entry);
}

/** Older conventions number each message's attributes, or put the messages in the span's events. */
function olderMessages(attributes: Fields, span: unknown): unknown[] {
  const spelled = numbered(attributes, 'gen_ai.prompt').map((message) => {
    const parts = unpacked(message.content);
    const content = stringAt(parts, 0, 'type') ? parts : message.content;
    return { role: 'user', ...message, content, tool_calls: numbered(message, 'tool_calls') };
  });
  if (spelled.length > 0) return spelled;
  const events = listAt(span, 'events').map((event) => ({ name: stringAt(event, 'name'), own: attributesOf(event) }));
  const whole = [attributes, ...events.map(({ own }) => own)]
    .map((own) => own['gen_ai.input.messages'] ?? own['gen_ai.prompt'])
    .find(Boolean);
  if (whole) return [unpacked(whole)].flat();
  return events.flatMap(({ name = '', own }) => {
    const role = /^gen_ai\.(system|user|assistant|tool)\.message$/.exec(name)?.[1];
    return role ? { role, ...own, tool_call_id: own.id } : [];
  });
}

/** An agent's span repeats the messages of the calls inside it, so it is no call. */
function isChat(attributes: Fields): boolean {
  const operation = attributes['gen_ai.operation.name'] ?? attributes['llm.request.type'];
  if (operation !== undefined) return /chat|completion|generate_content|responses|messages/.test(String(operation));
  return Object.keys(attributes).some((name) => /^gen_ai\.(prompt|input\.messages)/.test(name));
}

/** The nearest HTTP route at or above a span, or else the name of the highest span that is in the same batch. */
function routeOf(span: unknown, byId: ReadonlyMap<unknown, unknown>): unknown {
  let current = span;
  for (let depth = 0; depth < LIMITS.nesting; depth++) {
    const route = attributesOf(current)['http.route'];
    const parentId = at(current, 'parentSpanId');
    if (route !== undefined) return route;
    if (!parentId || !byId.has(parentId)) break;
    current = byId.get(parentId);
  }
  return at(current, 'name');
}

const OF_THE_CALL = /^(gen_ai|llm|input|output|traceloop)\./;

function callOf(span: unknown, attributes: Fields): Fields {
  const given = attributes['gen_ai.input.messages'];
  const messages = given ? unpacked(given) : olderMessages(attributes, span);
  const answer = attributes['gen_ai.completion.0.content'];
  return {
    ...Object.fromEntries(Object.entries(attributes).filter(([name]) => !OF_THE_CALL.test(name))),
    messages: Array.isArray(messages) && messages.length === 0 ? undefined : messages,
    system: unpacked(attributes['gen_ai.system_instructions']),
    tools: attributes['gen_ai.tool.definitions'],
    output: unpacked(attributes['gen_ai.output.messages']) ?? { role: 'assistant', content: answer },
    model: attributes['gen_ai.request.model'],
    time: isoTime(Number(String(at(span, 'startTimeUnixNano')).slice(0, -3)) / 1e6),
  };
}

/** Spans in OTLP's JSON, by the conventions for generative AI. A row is a batch, or one resource's part of it. */
export const opentelemetry: Log = {
  title: 'OpenTelemetry spans',
  textHint:
    'Have the instrumentation record it on spans: OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only, with OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental.',
  entriesOf(fields) {
    if (fields.resourceLogs || fields.resourceMetrics) return { calls: [], others: 1 };
    if (!fields.resourceSpans && !fields.scopeSpans) return undefined;
    const spans = (fields.scopeSpans ? [fields] : listAt(fields, 'resourceSpans')).flatMap((resource) => {
      const service = attributesOf(at(resource, 'resource'))['service.name'];
      return listAt(resource, 'scopeSpans').flatMap((scope) =>
        listAt(scope, 'spans').map((span) => ({ span, service })),
      );
    });
    const byId = new Map(spans.map(({ span }) => [at(span, 'spanId'), span]));
    const calls = spans.flatMap(({ span, service }) => {
      const attributes = attributesOf(span);
      return isChat(attributes) ? { service, route: routeOf(span, byId), ...callOf(span, attributes) } : [];
    });
    return { calls, others: spans.length - calls.length };
  },
};
