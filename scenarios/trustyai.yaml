# Two TrustyAI detectors: a Hugging Face classifier, asked for every score, and the built-in patterns.
name: trustyai
arms:
  - {name: classifier, api: trustyai, url: "http://127.0.0.1:8000", params: {threshold: 0}, threshold: 0.5}
  - {name: patterns, api: trustyai, url: "http://127.0.0.1:8080", params: {regex: [email, credit-card]}}
load: {rate: 5}
