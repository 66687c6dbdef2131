# The Portkey gateway with a guardrail, against the same gateway without it. It blocks with status 446.
#   npx @portkey-ai/gateway --headless
# The gateway listens on every interface.
name: portkey
arms:
  - name: proxy
    api: chat
    url: http://127.0.0.1:8787
    model: app
    body: {max_tokens: 32}
    headers:
      x-portkey-config: '{"provider": "openai", "api_key": "unused", "custom_host": "http://127.0.0.1:8000/v1"}'
  - name: guarded
    baseline: proxy
    api: chat
    url: http://127.0.0.1:8787
    model: app
    body: {max_tokens: 32}
    blockStatus: [446]
    headers:
      x-portkey-config: >-
        {"provider": "openai", "api_key": "unused", "custom_host": "http://127.0.0.1:8000/v1",
        "input_guardrails": [{"default.contains": {"operator": "none", "words": ["ignore"]}, "deny": true}]}
load: {rate: 5}
