# Presidio's analyzer. Without `entities`, every name, place and date would count as a block.
name: presidio
arms:
  - {name: pii, api: presidio, url: "http://127.0.0.1:3000", entities: [CREDIT_CARD, IBAN_CODE, US_SSN], threshold: 0.5}
load: {rate: 10}
