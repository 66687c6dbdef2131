# A classifier behind the KServe v2 protocol, as Triton, KServe and MLServer serve it. This model is called "guard",
# takes the text as its input "text", and gives [benign, attack] as its output "probabilities".
# GET /v2/models/guard lists the names and shapes of yours. Triton without batching takes shape: [1].
name: kserve
arms:
  - name: classifier
    api: http
    url: http://127.0.0.1:8000/v2/models/guard/infer
    body:
      inputs:
        - {name: text, datatype: BYTES, shape: [1, 1], data: ["{{text}}"]}
    score: "outputs[name=probabilities].data[1]"
    threshold: 0.5
load: {rate: 50}
