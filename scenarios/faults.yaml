# What happens to requests when the detector behind a gateway breaks?
#   railgauge faults scenarios/faults.yaml
# Point the gateway at `faults.listen` in place of its detector first: see docs/guides/failure-paths.md.
name: failure-paths
arms:
  - name: gateway
    api: litellm
    url: http://127.0.0.1:4000
    model: app
    headers: {authorization: "Bearer ${LITELLM_KEY}"}
    body: {max_tokens: 16}
workloads:
  - {name: prompts, corpus: starter, sample: 200}
load:
  rate: 20
  passes: 1
  timeout: 10s                    # longer than the gateway's own, or its answer is never seen
faults:
  listen: 127.0.0.1:9100          # where the gateway expects its detector
  upstream: http://127.0.0.1:9200 # the real detector
  recovery: 60s                   # the longest wait for health after each case
  # longCalls: {count: 4, timeout: 11m}   # see how a hang ends
  cases:
    - hang
    - refuse
    - reset
    - status:503
    - status:500
    - slow:2s
    - garbage
    - truncate
    - hang@10%
    # - {name: detector-down, break: docker stop detector, restore: docker start detector}
