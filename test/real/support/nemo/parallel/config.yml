import_paths: [common]
models: []
rails:
  input: {parallel: true, flows: [plain input check, fragile check]}
  output: {parallel: true, flows: [plain output check]}
