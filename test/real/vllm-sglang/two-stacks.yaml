# scenarios/vllm-vs-sglang.yaml on a CPU, with a stand-in model. Only the servers' flags and the sizes differ.
# isolated.ts provides the two commands, $MODEL and $TEMPLATE.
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
      --dtype float32 --max-model-len 1024 --max-num-seqs 16 --chat-template "$TEMPLATE"
      --enforce-eager -cc.custom_ops+=none --block-size 32
      --enable-prompt-tokens-details --enable-per-request-metrics
    ready: {url: /health, timeout: 15m}
  - name: sglang
    api: chat
    guard: llama-guard
    model: guard
    url: http://127.0.0.1:30000
    metrics: true
    body: {return_meta_info: true}
    start: >-
      sglang serve --model-path "$MODEL" --served-model-name guard --host 127.0.0.1 --port 30000
      --dtype float32 --context-length 1024 --max-running-requests 16 --chat-template "$TEMPLATE"
      --device cpu --attention-backend torch_native --sampling-backend pytorch --max-total-tokens 20000
      --disable-overlap-schedule --sleep-on-idle
      --enable-cache-report --enable-metrics
    ready: {url: /health, timeout: 15m}
workloads:
  - {name: prompts, sample: 10}
load: {rate: 0.5, arrivals: poisson, passes: 1, rounds: 1, warmup: 0s, timeout: 5m}
