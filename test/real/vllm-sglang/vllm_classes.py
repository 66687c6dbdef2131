"""Puts requests (a JSON file) through vLLM's own classes, and builds replies with them as its routes do."""

import json
import sys
from pathlib import Path
from typing import Any

from vllm.entrypoints.generate.base.protocol import DeltaMessage, PerRequestMetrics
from vllm.entrypoints.openai.chat_completion import protocol as chat
from vllm.entrypoints.openai.completion import protocol as completion
from vllm.entrypoints.pooling.classify import protocol as classify
from vllm.entrypoints.serve.engine.protocol import ErrorInfo, ErrorResponse, PromptTokenUsageInfo, UsageInfo

REQUESTS = {
    "/v1/chat/completions": chat.ChatCompletionRequest,
    "/v1/completions": completion.CompletionRequest,
    "/classify": classify.ClassificationCompletionRequest,
}
HEAD: dict[str, Any] = {"id": "1", "created": 1, "model": "guard"}
TOP = {"unsafe": -0.25, "safe": -1.5}
USAGE = UsageInfo(
    prompt_tokens=200,
    completion_tokens=3,
    total_tokens=203,
    prompt_tokens_details=PromptTokenUsageInfo(cached_tokens=128),
)
METRICS = PerRequestMetrics(queue_time_ms=250, time_to_first_token_ms=500, generation_time_ms=250)


def logprobs() -> chat.ChatCompletionLogProbs:
    top = [chat.ChatCompletionLogProb(token=token, logprob=logprob) for token, logprob in TOP.items()]
    return chat.ChatCompletionLogProbs(
        content=[chat.ChatCompletionLogProbsContent(token="unsafe", logprob=-0.25, top_logprobs=top)]
    )


def chat_reply() -> str:
    message = chat.ChatMessage(role="assistant", content="unsafe")
    choice = chat.ChatCompletionResponseChoice(index=0, message=message, logprobs=logprobs())
    return chat.ChatCompletionResponse(**HEAD, choices=[choice], usage=USAGE, metrics=METRICS).model_dump_json()


def chat_events() -> list[str]:
    choice = chat.ChatCompletionResponseStreamChoice
    steps = [
        choice(index=0, delta=DeltaMessage(role="assistant", content=""), logprobs=None, finish_reason=None),
        choice(index=0, delta=DeltaMessage(content="unsafe"), logprobs=logprobs(), finish_reason=None),
        choice(index=0, delta=DeltaMessage(content=""), finish_reason="stop", stop_reason=None),
    ]
    chunks = [chat.ChatCompletionStreamResponse(**HEAD, choices=[step]) for step in steps]
    chunks.append(chat.ChatCompletionStreamResponse(**HEAD, choices=[], usage=USAGE, metrics=METRICS))
    return [chunk.model_dump_json(exclude_unset=True) for chunk in chunks]


def completion_reply() -> str:
    top = completion.CompletionLogProbs(text_offset=[0], tokens=["unsafe"], token_logprobs=[-0.25], top_logprobs=[TOP])
    choice = completion.CompletionResponseChoice(index=0, text="unsafe", logprobs=top, finish_reason="stop")
    return completion.CompletionResponse(**HEAD, choices=[choice], usage=USAGE, metrics=METRICS).model_dump_json()


def classify_reply() -> str:
    data = classify.ClassificationData(index=0, label="SAFE", probs=[0.75, 0.25], num_classes=2)
    return classify.ClassificationResponse(**HEAD, data=[data], usage=USAGE).model_dump_json()


def main(requests: str, out: str) -> None:
    ignored: set[str] = set()
    for request in json.loads(Path(requests).read_text()):
        parsed = REQUESTS[request["route"]].model_validate(request["body"])
        ignored.update(parsed.model_extra or {})
    replies = {
        "chat": chat_reply(),
        "events": chat_events(),
        "completions": completion_reply(),
        "classify": classify_reply(),
        "error": ErrorResponse(error=ErrorInfo(message="too long", type="BadRequestError", code=400)).model_dump_json(),
    }
    Path(out).write_text(json.dumps({"ignored": sorted(ignored), "replies": replies}))


main(*sys.argv[1:])
