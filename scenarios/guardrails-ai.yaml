# A guard on a Guardrails AI server; GET /guards lists the ids:
#   guardrails-api start --config guards.py --port 8000
name: guardrails-ai
arms:
  - {name: guard, api: guardrails-ai, url: "http://127.0.0.1:8000", guard: my-guard}
load: {rate: 5}
