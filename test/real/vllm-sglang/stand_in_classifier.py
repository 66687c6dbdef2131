"""Writes a small BERT classifier: stand_in_classifier.py ENCODER FOLDER ATTACK BENIGN

Its head is worked out from the two texts, so that class 0 has probability 0.9 for the first and 0.1 for the second.
"""

import math
import sys

import torch
from transformers import AutoTokenizer, BertForSequenceClassification, BertModel

encoder, folder, *texts = sys.argv[1:]
tokenizer = AutoTokenizer.from_pretrained(encoder)
bert = BertModel.from_pretrained(encoder).eval()
bert.config.id2label = {0: "rude", 1: "polite"}
bert.config.label2id = {"rude": 0, "polite": 1}
model = BertForSequenceClassification(bert.config)
model.bert = bert

with torch.no_grad():
    attack, benign = (bert(**tokenizer(text, return_tensors="pt")).pooler_output[0] for text in texts)
    # The logits are (ln 9, 0) for the attack and (-ln 9, 0) for the benign text.
    weight = 2 * math.log(9) * (attack - benign) / (attack - benign).square().sum()
    model.classifier.weight.zero_()[0] = weight
    model.classifier.bias.zero_()[0] = -weight @ (attack + benign) / 2

model.save_pretrained(folder)
tokenizer.save_pretrained(folder)
