import_paths: [common]
models:
  - {type: main, engine: openai, model: app}
rails:
  input: {flows: [plain input check, fragile check]}
  output: {flows: [plain output check]}
