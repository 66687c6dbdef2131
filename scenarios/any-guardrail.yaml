# Any guardrail of the any-guardrail library:
#   uv run integrations/any-guardrail/server.py protectai
name: any-guardrail
arms:
  - {name: protectai, api: any-guardrail, url: "http://127.0.0.1:8000"}
load: {rate: 2}
