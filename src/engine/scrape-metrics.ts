import type { Metrics } from '../store/events.js';

const SERIES: Record<keyof Metrics, readonly string[]> = {
  // Not llama.cpp's: it answers only between steps of the model, when a guard's one-step calls have all ended.
  running: ['vllm:num_requests_running', 'sglang:num_running_reqs'],
  waiting: ['vllm:num_requests_waiting', 'sglang:num_queue_reqs', 'llamacpp:requests_deferred', 'te_queue_size'],
  kvUse: ['vllm:kv_cache_usage_perc', 'vllm:gpu_cache_usage_perc', 'sglang:token_usage'],
  cachedTokens: ['vllm:prefix_cache_hits_total', 'vllm:gpu_prefix_cache_hits_total', 'sglang:cached_tokens_total'],
  promptTokens: [
    'vllm:prefix_cache_queries_total',
    'vllm:gpu_prefix_cache_queries_total',
    'sglang:prompt_tokens_total',
  ],
  preemptions: ['vllm:num_preemptions_total', 'sglang:num_retracted_requests_total'],
  // Not SGLang's, which leaves out the wait before its scheduler reads a request: under load, nearly all of it.
  queueSeconds: ['vllm:request_queue_time_seconds_sum', 'te_request_queue_duration_sum'],
  queueCount: ['vllm:request_queue_time_seconds_count', 'te_request_queue_duration_count'],
  inferenceSeconds: ['vllm:request_inference_time_seconds_sum', 'te_request_inference_duration_sum'],
  inferenceCount: ['vllm:request_inference_time_seconds_count', 'te_request_inference_duration_count'],
};

// One pass for the few wanted lines: a page holds thousands, and is read between sends.
const SAMPLE = new RegExp(`^(${Object.values(SERIES).flat().join('|')})(\\{.*\\})?[ \\t]+(\\S+)`, 'gm');

/** Under priority scheduling SGLang gives each count of requests for `priority=""`, and again for each priority. */
const isPartOfTotal = (name: string, labels: string): boolean =>
  name.endsWith('_reqs') && /[{,]priority="[^"]/.test(labels);

/** The known series of a Prometheus page, added up over their labels. Empty when it has none. */
export function readMetrics(page: string): Metrics {
  const samples = new Map<string, number[]>();
  for (const [, name = '', labels = '', text] of page.matchAll(SAMPLE)) {
    if (isPartOfTotal(name, labels)) continue;
    const values = samples.get(name) ?? [];
    if (Number.isFinite(Number(text)) && values.push(Number(text))) samples.set(name, values);
  }
  const metrics: Metrics = {};
  for (const [key, names] of Object.entries(SERIES) as [keyof Metrics, string[]][]) {
    // The first that is there, since some versions give one figure under two names.
    const values = names.map((name) => samples.get(name)).find(Boolean);
    if (values) metrics[key] = values.reduce((a, b) => (key === 'kvUse' ? Math.max(a, b) : a + b));
  }
  // SGLang's count of hits appears only with the first.
  if (metrics.promptTokens !== undefined) metrics.cachedTokens ??= 0;
  return metrics;
}
