# A sequence classifier on vLLM:
#   vllm serve dcarpintero/pangolin-guard-base --host 127.0.0.1 --port 8000
# For SGLang, add `server: sglang`.
name: classify
arms:
  - {name: pangolin, api: classify, url: "http://127.0.0.1:8000"}
load: {rate: 50}
