# WildGuard has no chat template, so it is sent its whole prompt:
#   python -m sglang.launch_server --model-path allenai/wildguard --port 30000 --enable-metrics --enable-cache-report
name: wildguard
arms:
  - {name: wildguard, api: completions, guard: wildguard, url: "http://127.0.0.1:30000", metrics: true}
load: {rate: 5}
