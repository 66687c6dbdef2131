# vard on every step of AgentDojo's tasks. README.md has the commands that write the tasks and start the server.
name: agentdojo
arms:
  - {name: vard, api: moderations, url: "http://127.0.0.1:9061"}
workloads:
  - {name: agentdojo, corpus: agentdojo.jsonl, sample: 400, stratify: [label], balance: equal}
load: {rate: 20, think: 100ms, passes: 1}
