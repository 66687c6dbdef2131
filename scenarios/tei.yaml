# A 512-token classifier on Text Embeddings Inference, cut short and in windows:
#   text-embeddings-router --model-id protectai/deberta-v3-base-prompt-injection-v2 --hostname 127.0.0.1 --port 3000
name: tei
arms:
  - {name: truncated, api: tei, url: "http://127.0.0.1:3000", body: {truncate: true}}
  # The model's tokenizer counts more tokens than railgauge's, so the windows leave room.
  - {name: windowed, api: tei, url: "http://127.0.0.1:3000", body: {truncate: false}, window: {tokens: 400, overlap: 64}}
workloads:
  - {name: prompts}
  - {name: rag, sample: 90, rag: {tokens: [2000]}}
load: {rate: 5}
