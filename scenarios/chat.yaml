# Llama Guard on vLLM, and what asking it for scores costs:
#   vllm serve meta-llama/Llama-Guard-3-8B --host 127.0.0.1 --port 8000 --enable-prompt-tokens-details
name: llama-guard
arms:
  - {name: verdicts, api: chat, guard: llama-guard, url: "http://127.0.0.1:8000", metrics: true, price: {perHour: 2}}
  - {name: scores, api: chat, guard: llama-guard, url: "http://127.0.0.1:8000", metrics: true, logprobs: true}
load: {rate: 10}
