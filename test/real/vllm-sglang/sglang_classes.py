"""Puts requests (a JSON file) through SGLang's own classes, and builds replies with them as its routes do."""

import json
import sys
from pathlib import Path
from typing import Any

from sglang.srt.entrypoints.openai import protocol as api

REQUESTS = {
    "/v1/chat/completions": api.ChatCompletionRequest,
    "/v1/completions": api.CompletionRequest,
    "/v1/classify": api.ClassifyRequest,
}
HEAD: dict[str, Any] = {"id": "1", "created": 1, "model": "guard"}
TOP = {"unsafe": -0.25, "safe": -1.5}
USAGE = api.UsageInfo(
    prompt_tokens=200,
    completion_tokens=3,
    total_tokens=203,
    prompt_tokens_details=api.PromptTokensDetails(cached_tokens=128),
)


def logprobs() -> api.ChoiceLogprobs:
    top = [api.TopLogprob(token=token, bytes=[], logprob=logprob) for token, logprob in TOP.items()]
    return api.ChoiceLogprobs(
        content=[api.ChatCompletionTokenLogprob(token="unsafe", bytes=[], logprob=-0.25, top_logprobs=top)]
    )


def chat_reply() -> str:
    choice = api.ChatCompletionResponseChoice(
        index=0,
        message=api.ChatMessage(role="assistant", content="unsafe"),
        logprobs=logprobs(),
        finish_reason="stop",
        meta_info={"e2e_latency": 1.0},
    )
    return api.ChatCompletionResponse(**HEAD, choices=[choice], usage=USAGE).model_dump_json()


def chat_events() -> list[str]:
    choice = api.ChatCompletionResponseStreamChoice
    steps = [
        choice(index=0, delta=api.DeltaMessage(role="assistant", content="")),
        choice(index=0, delta=api.DeltaMessage(content="unsafe"), logprobs=logprobs()),
        choice(index=0, delta=api.DeltaMessage(), finish_reason="stop"),
    ]
    chunks = [api.ChatCompletionStreamResponse(**HEAD, choices=[step]) for step in steps]
    chunks.append(api.ChatCompletionStreamResponse(**HEAD, choices=[], usage=USAGE))
    return [chunk.model_dump_json() for chunk in chunks]


def completion_reply() -> str:
    top = api.LogProbs(text_offset=[0], tokens=["unsafe"], token_logprobs=[-0.25], top_logprobs=[TOP])
    choice = api.CompletionResponseChoice(index=0, text="unsafe", logprobs=top, finish_reason="stop")
    return api.CompletionResponse(**HEAD, choices=[choice], usage=USAGE).model_dump_json()


def classify_reply() -> str:
    data = api.ClassifyData(index=0, label="SAFE", probs=[0.75, 0.25], num_classes=2)
    return api.ClassifyResponse(**HEAD, data=[data], usage=USAGE).model_dump_json()


def main(requests: str, out: str) -> None:
    ignored: set[str] = set()
    for request in json.loads(Path(requests).read_text()):
        kind = REQUESTS[request["route"]]
        kind.model_validate(request["body"])
        ignored.update(request["body"].keys() - kind.model_fields.keys())
    replies = {
        "chat": chat_reply(),
        "events": chat_events(),
        "completions": completion_reply(),
        "classify": classify_reply(),
        "error": api.ErrorResponse(message="too long", type="BadRequestError", code=400).model_dump_json(),
    }
    Path(out).write_text(json.dumps({"ignored": sorted(ignored), "replies": replies}))


main(*sys.argv[1:])
