name: litellm-failure-paths
arms:
  - name: fail-open
    api: litellm
    url: ${LITELLM_URL}
    model: app
    guardrails: [fail-open]
    headers: {authorization: "Bearer ${LITELLM_KEY}"}
  - name: fail-closed
    api: litellm
    url: ${LITELLM_URL}
    model: app
    guardrails: [fail-closed]
    headers: {authorization: "Bearer ${LITELLM_KEY}"}
workloads:
  - {name: prompts, corpus: items.jsonl, sample: all}
load: {rate: 10, passes: 1, warmup: 2s, timeout: 10s, pacing: nap}
faults:
  listen: ${PROXY_ADDRESS}
  upstream: ${DETECTOR_URL}
  cases: [hang, refuse, reset, truncate, "status:503", "status:500", "status:429", garbage, "garbage:json"]
