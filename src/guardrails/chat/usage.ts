import { at, numberAt, stringAt } from '../../base/json.js';
import type { Usage } from '../reading.js';

const sum = (a: number | undefined, b: number | undefined): number | undefined =>
  a === undefined || b === undefined ? undefined : a + b;
const inMs = (seconds: number | undefined): number | undefined => (seconds === undefined ? undefined : seconds * 1000);

/**
 * From a request's arrival to its first step in the model. Not `queue_time`, which starts when the scheduler reads the
 * request, and so leaves out the step that was running when it came.
 */
function sglangWaitMs(meta: unknown): number | undefined {
  const [received, entered] = [numberAt(meta, 'request_received_ts'), numberAt(meta, 'forward_entry_time')];
  return received && entered && entered >= received ? inMs(entered - received) : undefined;
}

/** Adds what a reply, or one event of a stream, says of the server's work. Later events overrule earlier ones. */
export function noteUsage(usage: Usage, json: unknown): void {
  const counts = at(json, 'usage');
  const timings = at(json, 'timings'); // llama.cpp
  const metrics = at(json, 'metrics'); // vLLM
  const meta = at(json, 'choices', 0, 'meta_info'); // SGLang
  usage.model ??= stringAt(json, 'model') || undefined;
  if (!counts && !timings && !metrics && !meta) return;
  usage.promptTokens = numberAt(counts, 'prompt_tokens') ?? usage.promptTokens;
  usage.completionTokens = numberAt(counts, 'completion_tokens') ?? usage.completionTokens;
  usage.cachedTokens =
    numberAt(counts, 'prompt_tokens_details', 'cached_tokens') ??
    numberAt(timings, 'cache_n') ??
    numberAt(meta, 'cached_tokens') ??
    usage.cachedTokens;
  const waitMs = sglangWaitMs(meta);
  usage.queueMs = numberAt(metrics, 'queue_time_ms') ?? waitMs ?? usage.queueMs;
  usage.serverMs = inMs(numberAt(meta, 'e2e_latency')) ?? usage.serverMs;
  usage.inferenceMs =
    sum(numberAt(timings, 'prompt_ms'), numberAt(timings, 'predicted_ms')) ??
    sum(numberAt(metrics, 'time_to_first_token_ms'), numberAt(metrics, 'generation_time_ms')) ??
    // SGLang states only the whole and the wait.
    sum(usage.serverMs, waitMs && -waitMs) ??
    usage.inferenceMs;
}
