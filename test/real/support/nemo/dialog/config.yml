models:
  - {type: embeddings, engine: keywords, model: keywords}
rails:
  dialog:
    user_messages: {embeddings_only: true}
  retrieval:
    flows: [check chunks]
