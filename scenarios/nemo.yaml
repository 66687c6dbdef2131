# NeMo Guardrails before a model, against that model alone, and its input rails by themselves:
#   NEMO_GUARDRAILS_NO_USAGE_STATS=1 nemoguardrails server --config ./configs --port 8002 --disable-chat-ui
# That command listens on every interface and asks for no key.
name: nemo
arms:
  - {name: model, api: chat, url: "http://127.0.0.1:8000", model: app, body: {max_tokens: 32}}
  - {name: railed, baseline: model, api: nemo, url: "http://127.0.0.1:8002", model: app, config: demo, body: {max_tokens: 32}}
  - {name: input-rails, api: nemo, url: "http://127.0.0.1:8002", model: app, config: demo, rails: [input]}
load: {rate: 2}
