# An in-house API behind HMAC signatures, and a standard one behind OAuth. See docs/guides/library.md.
arms:
  - {name: inhouse, api: module, module: ./adapter.mjs, sign: ./sign-hmac.mjs, url: "http://127.0.0.1:9000"}
  - {name: hosted, api: moderations, sign: ./sign-oauth.mjs, url: "http://127.0.0.1:9001"}
load: {rate: 50}
