"""Presidio's analyzer behind its /analyze route. Its package has the engine and request class, but no server."""

import sys

import spacy
import tldextract
from flask import Flask, request
from presidio_analyzer import AnalyzerEngine, AnalyzerRequest
from presidio_analyzer.nlp_engine import SpacyNlpEngine

# The email recogniser would download a list of domains; the package has a copy.
tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)

# Recognisers that work by pattern need only a tokenizer. Names need a model, whose folder is the second argument.
nlp = SpacyNlpEngine()
nlp.nlp = {"en": spacy.load(sys.argv[2]) if len(sys.argv) > 2 else spacy.blank("en")}
engine = AnalyzerEngine(nlp_engine=nlp)
app = Flask(__name__)


@app.get("/health")
def health() -> str:
    return "up"


@app.post("/analyze")
def analyze() -> list[dict[str, object]]:
    asked = AnalyzerRequest(request.get_json())
    found = engine.analyze(asked.text, asked.language, asked.entities, score_threshold=asked.score_threshold)
    return [finding.to_dict() for finding in found]


app.run(host="127.0.0.1", port=int(sys.argv[1]))
