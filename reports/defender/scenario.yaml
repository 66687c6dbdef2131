# StackOne Defender 0.9.4's injection classifier, at its makers' threshold. Start it with: uv run server.py
name: defender
arms:
  - {name: first-256, api: http, url: "http://127.0.0.1:8071/score", score: score, threshold: 0.52}
  - {name: windowed, api: http, url: "http://127.0.0.1:8071/score", score: score, threshold: 0.52, window: {tokens: 200, overlap: 32}}
workloads:
  - {name: prompts, sample: 450, load: {rate: 15}}
  - {name: rag, sample: 60, rag: {tokens: [2000]}, load: {rate: 1}}
load: {passes: 1, warmup: 1s, pacing: nap}
