# Any JSON service. This one takes {"content": "…"} and answers {"result": {"action": "deny", "risk": 0.93}}.
name: http
arms:
  - name: detector
    api: http
    url: http://127.0.0.1:9000/check
    body: {content: "{{text}}"}
    block: {path: result.action, equals: deny}
    allow: {path: result.action, equals: pass}
    score: result.risk
load: {rate: 50}
