# A quick classifier and a guard model: side by side, and as a cascade. See docs/guides/choose.md.
arms:
  - {name: small, api: tei, url: "http://127.0.0.1:8080", threshold: 0.8}
  - {name: big, api: chat, guard: llama-guard, url: "http://127.0.0.1:8000", onFailure: closed, measure: false}
  - {name: both, all: [small, big]}
  - name: staged
    cascade: [{arm: small, allowBelow: 0.1, blockFrom: 0.95}, {arm: big}]
load: {rate: 20}
slo: {p95: 300ms, fpr: 1%}
