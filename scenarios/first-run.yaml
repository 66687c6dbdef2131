# A railgauge scenario. Paths are relative to this file.
name: guard-check
seed: 1

arms:
  # A detector that is a hop of its own: the whole call is what it adds.
  - name: detector
    api: moderations              # or chat, classify, tei, nemo, litellm, http, and more
    url: http://127.0.0.1:9000    # a base, or the full route
    # headers: {authorization: "Bearer ${GUARD_KEY}"}    # read from the environment

  # Llama Guard on vLLM, SGLang, llama.cpp or Ollama:
  # - {name: llama, api: chat, guard: llama-guard, url: "http://127.0.0.1:8001", model: guard}

  # A gateway is measured against the model that it wraps:
  # - {name: model, api: chat, url: "http://127.0.0.1:8000", model: app, body: {max_tokens: 32}}
  # - {name: railed, baseline: model, api: nemo, url: "http://127.0.0.1:8002", model: app, body: {max_tokens: 32}}

workloads:
  - name: prompts
    corpus: starter               # or your own file, with a text and a label (attack or benign) in each row
    sample: 450

  # The same items planted in long retrieved documents:
  # - name: rag
  #   corpus: starter
  #   sample: 90
  #   rag: {tokens: [2000, 8000, 32000], positions: [start, middle, end]}
  #   load: {rate: 10}

load:
  rate: 50                        # calls a second, or a list
  # arrivals: poisson             # constant by default
  # passes: 5                     # how many times each item is sent
  # concurrency: 1024             # the cap on calls in flight
  # timeout: 10s

# For `railgauge capacity`:
# slo: {p99: 100ms, errorRate: 0.1%}
