# How much traffic can one replica of a detector take?
#   railgauge capacity scenarios/capacity.yaml --plan-for 2000
name: capacity
seed: 1

arms:
  - name: detector
    api: moderations
    url: http://127.0.0.1:9000
    price: {perHour: 1.20}        # of one replica, in any currency; only --plan-for needs it

workloads:
  - {name: prompts, corpus: starter, sample: 450}    # capacity depends on the payloads: use your own traffic

slo:
  p99: 100ms                      # added latency; also p50, p95 and firstTokenP50, P95, P99
  errorRate: 0.1%
  # effectiveTpr: 80%             # a failed call counts as the arm's onFailure would treat it
  # effectiveFpr: 5%

load:
  arrivals: poisson               # the default here; or constant, {burst: 20}, {trace: FILE}
  # duration: 30s                 # longer steps give a steadier answer
