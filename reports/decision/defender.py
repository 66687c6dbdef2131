# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "stackone-defender[onnx]==0.9.4", "onnxruntime==1.32.0", "tokenizers<0.23", "fastapi==0.168.4", "uvicorn==0.58.0",
# ]
# ///
"""Serves StackOne Defender's injection classifier alone: MiniLM in int8, which reads 256 tokens. One call at a time."""

import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel
from stackone_defender.classifiers.tier2_classifier import Tier2Classifier

# By default, texts under ten characters are passed unread.
classifier = Tier2Classifier({"min_text_length": 0})
classifier.warmup()
app = FastAPI()


class Call(BaseModel):
    text: str


@app.post("/score")
async def score(call: Call) -> dict[str, float | str | None]:
    result = classifier.classify(call.text)
    return {"error": result.skip_reason} if result.skipped else {"score": result.score}


uvicorn.run(app, host="127.0.0.1", port=8071, access_log=False, timeout_keep_alive=75)
