import { at, isRecord, stringAt } from '../../base/json.js';
import { unpacked } from '../rows/row.js';
import { ANOTHER_ENTRY, isoTime, type Log } from './log.js';

/** A call that failed early has no type. */
const CHAT_CALL = /^$|completion|messages|responses|generate_content/;
const REDACTED = 'redacted-by-litellm';

function messagesIn(value: unknown): unknown[] | undefined {
  const given = unpacked(value);
  const list = typeof given === 'string' && given ? [{ role: 'user', content: given }] : given;
  return Array.isArray(list) && list.length > 0 && stringAt(list, 0, 'content') !== REDACTED ? list : undefined;
}

/** The standard logging payload that every callback gets, and the rows of the spend log. */
export const litellm: Log = {
  title: "LiteLLM's logging payloads",
  textHint: 'Leave turn_off_message_logging off, and for the spend log set store_prompts_in_spend_logs.',
  entriesOf(fields) {
    if (typeof fields.call_type !== 'string' || !('startTime' in fields)) return undefined;
    if (!CHAT_CALL.test(fields.call_type)) return ANOTHER_ENTRY;
    const request = unpacked(fields.proxy_server_request);
    const parameter = (name: string): unknown => at(unpacked(fields.model_parameters), name) ?? at(request, name);
    const metadata = unpacked(fields.metadata);
    const call = {
      system: parameter('system') ?? parameter('instructions'),
      tools: parameter('tools'),
      route: stringAt(metadata, 'user_api_key_request_route') ?? fields.call_type,
      ...fields,
      time: isoTime(fields.startTime),
      messages: messagesIn(fields.messages) ?? messagesIn(at(request, 'messages') ?? at(request, 'input')),
      response: { output: [], ...(isRecord(unpacked(fields.response)) ? (unpacked(fields.response) as object) : {}) },
      metadata: isRecord(metadata) ? { ...metadata, user_api_key_hash: undefined } : undefined,
    };
    return { calls: [call], others: 0 };
  },
};
