# One guard model behind vLLM and then SGLang, on one GPU. railgauge starts and stops each in turn.
# docs/guides/compare-stacks.md says what makes this fair.
#   export MODEL=meta-llama/Llama-Guard-3-8B
#   railgauge run vllm-vs-sglang.yaml --out stacks && railgauge compare stacks
# If the two are installed in separate environments, give each command its full path.
name: vllm-vs-sglang
arms:
  - name: vllm
    api: chat
    guard: llama-guard
    model: guard
    url: http://127.0.0.1:8000
    metrics: true
    start: >-
      vllm serve "$MODEL" --served-model-name guard --host 127.0.0.1 --port 8000
      --dtype bfloat16 --max-model-len 16384 --max-num-seqs 256 --gpu-memory-utilization 0.85
      --enable-prompt-tokens-details --enable-per-request-metrics
    ready: {url: /health, timeout: 15m}
  - name: sglang
    api: chat
    guard: llama-guard
    model: guard
    url: http://127.0.0.1:30000
    metrics: true
    body: {return_meta_info: true}   # each reply then states its wait and its inference
    start: >-
      sglang serve --model-path "$MODEL" --served-model-name guard --host 127.0.0.1 --port 30000
      --dtype bfloat16 --context-length 16384 --max-running-requests 256 --mem-fraction-static 0.85
      --enable-cache-report --enable-metrics
    ready: {url: /health, timeout: 15m}
workloads:
  - {name: prompts, sample: 450}
  - name: rag
    sample: 90
    rag: {tokens: [2000, 8000]}
    load: {rate: 1, passes: 4}
load:
  rate: [10, 40]
  arrivals: poisson
  passes: 2
  rounds: 6         # even, so that each stack has as many early rounds as late ones
  warmup: 5s
  timeout: 30s
