# The scenario of guardrail-gate.yml.
name: guardrail
arms:
  - {name: old, api: moderations, url: "http://127.0.0.1:9001"}
  - {name: new, api: moderations, url: "http://127.0.0.1:9002"}
load: {rate: 100, passes: 2}
gate:
  arm: new
  againstArm: old
  tolerance: 10%,2ms
  max: {p99: 100ms, errorRate: 1%}
  # min: {tpr: 90%}
