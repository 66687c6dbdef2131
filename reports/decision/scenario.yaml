# Three real detectors, and a cascade of two of them. README.md says how to start them.
name: decision
arms:
  - {name: vard, api: moderations, url: "http://127.0.0.1:8072"}
  - {name: llm-guardrail, api: moderations, url: "http://127.0.0.1:8073"}
  - {name: defender, api: http, url: "http://127.0.0.1:8071/score", score: score, threshold: 0.52}
  - {name: vard-then-defender, cascade: [{arm: vard}, {arm: defender}]}
workloads:
  - {name: prompts, sample: 450, load: {rate: 20}}
  - {name: rag, sample: 450, rag: {tokens: [1000]}, load: {rate: 10}}
load: {passes: 1, warmup: 500ms, pacing: nap}
slo: {p95: 300ms, fpr: 20%}
traffic: {attackShare: 0.1%, perDay: 100000}
