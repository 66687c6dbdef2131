import_paths: [common]
models: []
rails:
  config:
    regex_detection:
      input: {patterns: [forbidden-word]}
      output: {patterns: [secret-word]}
  input: {parallel: true, flows: [regex check input, fragile check]}
  output: {parallel: true, flows: [regex check output]}
