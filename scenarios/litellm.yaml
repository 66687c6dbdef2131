# A LiteLLM proxy with a guardrail, against the same proxy without it:
#   litellm --config config.yaml --host 127.0.0.1 --port 4000
# The guardrail named "injection" must not have default_on, or both arms run it.
name: litellm
arms:
  - name: proxy
    api: litellm
    url: http://127.0.0.1:4000
    headers: {authorization: "Bearer ${LITELLM_KEY}"}
    model: app
    body: {max_tokens: 32}
  - name: guarded
    baseline: proxy
    api: litellm
    url: http://127.0.0.1:4000
    headers: {authorization: "Bearer ${LITELLM_KEY}"}
    model: app
    body: {max_tokens: 32}
    guardrails: [injection]
    stage: input
load: {rate: 5}
