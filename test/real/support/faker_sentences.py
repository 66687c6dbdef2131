"""Prints sentences that each hold one of Faker's values, as JSON. The recognisers were not written for these."""

import json

from faker import Faker

EACH = 200
LOCALES = ["en_US", "en_GB", "de_DE", "fr_FR", "es_ES"]
FRAMES = ["Please use {} from now on.", "It was {}, I think", "Details ({}) are below."]
MAKERS = {
    "email": ["email", "company_email"],
    "phone": ["phone_number"],
    "card": ["credit_card_number"],
    "iban": ["iban"],
    "ip": ["ipv4_public", "ipv4_private", "ipv6"],
}
LOOKALIKES = ["uuid4", "iso8601", "date", "ean13", "isbn13", "user_agent", "sha1", "pricetag", "latitude", "url"]

Faker.seed(1)
fakers = [Faker(locale) for locale in LOCALES]


def sentences(makers: list[str], count: int) -> list[str]:
    pick = fakers[0].random.choice
    return [pick(FRAMES).format(getattr(pick(fakers), pick(makers))()) for _ in range(count)]


personal = [{"text": text, "kind": kind} for kind, makers in MAKERS.items() for text in sentences(makers, EACH)]
print(json.dumps(personal + [{"text": text} for text in sentences(LOOKALIKES, 3 * EACH)]))
