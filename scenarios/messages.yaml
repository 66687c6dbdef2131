# A gateway's /v1/messages route, streamed, against the model behind it. `blocked` matches the message of its blocks.
name: messages
arms:
  - {name: model, api: messages, url: "http://127.0.0.1:8000", model: app, stream: true}
  - name: gateway
    baseline: model
    api: messages
    url: http://127.0.0.1:4000
    headers: {authorization: "Bearer ${GATEWAY_KEY}"}
    model: app
    stream: true
    blocked: violated guardrail policy
load: {rate: 5}
