# The LLM Guard API, with its scanners one after another and side by side.
name: llm-guard
arms:
  - {name: in-order, api: llm-guard, url: "http://127.0.0.1:8000", headers: {authorization: "Bearer ${AUTH_TOKEN}"}}
  - {name: at-once, api: llm-guard, url: "http://127.0.0.1:8000/scan/prompt", headers: {authorization: "Bearer ${AUTH_TOKEN}"}}
load: {rate: 2}
