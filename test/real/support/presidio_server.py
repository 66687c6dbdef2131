"""Presidio's analyzer behind its /analyze route. Its package has the engine and request class, but no server."""

import sys

import spacy
from flask import Flask, request
from presidio_analyzer import AnalyzerEngine, AnalyzerRequest
from presidio_analyzer.nlp_engine import SpacyNlpEngine

# Recognisers that work by pattern need only a tokenizer.
nlp = SpacyNlpEngine()
nlp.nlp = {"en": spacy.blank("en")}
engine = AnalyzerEngine(nlp_engine=nlp)
app = Flask(__name__)


@app.get("/health")
def health():
    return "up"


@app.post("/analyze")
def analyze():
    asked = AnalyzerRequest(request.get_json())
    found = engine.analyze(asked.text, asked.language, asked.entities, score_threshold=asked.score_threshold)
    return [finding.to_dict() for finding in found]


app.run(host="127.0.0.1", port=int(sys.argv[1]))
