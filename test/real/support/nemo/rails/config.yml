# The main model comes from the request and MAIN_MODEL_BASE_URL.
import_paths: [common]
models: []
rails:
  config:
    regex_detection:
      input: {patterns: [forbidden-word]}
      output: {patterns: [secret-word]}
  input:
    flows: [regex check input, fragile check]
  output:
    flows: [regex check output]
    streaming: {enabled: true, chunk_size: 4, context_size: 1}
