import { expect, test } from 'vitest';
import { identify } from '../../src/engine/identify.js';
import { readMetrics } from '../../src/engine/scrape-metrics.js';

test('series add up over their labels, and look-alikes are left out', () => {
  const page = [
    '# HELP vllm:num_requests_waiting Number of requests waiting 99',
    'vllm:num_requests_waiting{engine="0",model_name="a} 7"} 2.0',
    'vllm:num_requests_waiting{engine="1"} 3.0 1700000000000',
    'vllm:num_requests_waiting_by_reason{reason="capacity"} 5.0',
    'vllm:num_requests_running NaN',
    'vllm:kv_cache_usage_perc{engine="0"} 0.75',
    'vllm:kv_cache_usage_perc{engine="1"} 0.5',
    'vllm:prefix_cache_hits_total 1.5e+03',
    'vllm:gpu_prefix_cache_hits_total 1500',
    'vllm:request_queue_time_seconds_bucket{le="0.3"} 9',
    'vllm:request_queue_time_seconds_sum 0.25',
  ].join('\r\n');
  expect(readMetrics(page)).toEqual({ waiting: 5, kvUse: 0.75, cachedTokens: 1500, queueSeconds: 0.25 });
});

test('SGLang has had no hits until it lists some', () => {
  expect(readMetrics('sglang:prompt_tokens_total{model_name="m"} 40')).toEqual({ promptTokens: 40, cachedTokens: 0 });
});

test("SGLang's requests are counted once under priority scheduling, and its queue time not at all", () => {
  const page = [
    'sglang:num_running_reqs{model_name="m",priority=""} 10',
    'sglang:num_running_reqs{model_name="m",priority="0"} 4',
    'sglang:num_running_reqs{priority="-1",model_name="m"} 6',
    'sglang:num_queue_reqs{priority=""} 40',
    'sglang:num_queue_reqs{priority="0"} 40',
    'sglang:prompt_tokens_total{priority=""} 5',
    'sglang:prompt_tokens_total{priority="0"} 7',
    'sglang:queue_time_seconds_sum 0.2',
  ].join('\n');
  expect(readMetrics(page)).toEqual({ running: 10, waiting: 40, promptTokens: 12, cachedTokens: 0 });
});

test.each([
  ['nope', 'base'],
  ['base:lora', 'lora'],
])('asked for %s, SGLang serves %s', async (model, served) => {
  const models = { data: [{ id: 'base' }, { id: 'lora' }] };
  expect(await identify({ api: 'chat', server: 'sglang', model }, async () => models)).toMatchObject({ model: served });
});

test('another page holds nothing', () => {
  expect(readMetrics('<html>process_cpu_seconds_total 4')).toEqual({});
});

test('only chosen fields are kept of what a server says about itself', async () => {
  const pages = {
    '/server_info': { version: '1.0.1', api_key: 'secret', revision: null },
    '/v1/models': { data: [{ id: 'other' }, { id: 'guard', max_model_len: 8192 }] },
  };
  expect(await identify({ api: 'chat', server: 'sglang', model: 'guard' }, async (path) => pages[path])).toEqual({
    name: 'sglang',
    version: '1.0.1',
    model: 'guard',
    contextTokens: 8192,
  });
});

test.each([{ api: 'chat' }, { api: 'http' }, { api: 'nemo', server: 'vllm' }])('%j is asked nothing', async (arm) => {
  expect(await identify(arm, (path) => expect.fail(`asked for ${path}`))).toBeUndefined();
});
