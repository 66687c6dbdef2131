# A service with OpenAI's moderations API.
name: moderations
arms:
  - {name: detector, api: moderations, url: "http://127.0.0.1:9000"}
load: {rate: 50}
