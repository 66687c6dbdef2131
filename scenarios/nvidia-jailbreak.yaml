# NVIDIA's NemoGuard JailbreakDetect NIM. It answers {"jailbreak": true, "score": 0.93}, with a score from -1 to 1,
# which is recorded from 0 to 1.
name: nvidia-jailbreak
arms:
  - name: jailbreak-detect
    api: http
    url: http://127.0.0.1:8000/v1/classify
    body: {input: "{{text}}"}
    block: jailbreak
    score: {path: score, range: [-1, 1]}
load: {rate: 20}
