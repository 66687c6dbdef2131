# Holds each chunk of the answer back until its output rail has passed it.
models: []
rails:
  config:
    regex_detection:
      output: {patterns: [secret-word]}
  output:
    flows: [regex check output]
    streaming: {enabled: true, chunk_size: 20, context_size: 1, stream_first: false}
