# The scenario of guardrail-gate.yml.
name: guardrail
arms:
  - {name: before, api: moderations, url: "http://127.0.0.1:9001"}
  - {name: after, api: moderations, url: "http://127.0.0.1:9002"}
load: {rate: 100, passes: 2}
gate:
  arm: after
  againstArm: before
  tolerance: 10%,2ms
  max: {p99: 100ms, errorRate: 1%}
  # min: {tpr: 90%}
