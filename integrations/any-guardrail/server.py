# /// script
# requires-python = ">=3.11"
# dependencies = ["any-guardrail[huggingface]==0.7.7", "fastapi==0.168.4", "uvicorn==0.58.0"]
# ///
"""Hosts one guardrail of the any-guardrail library over HTTP, for railgauge's `any-guardrail` adapter."""

import argparse
import asyncio
import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import uvicorn
from any_guardrail import AnyGuardrail, GuardrailName
from any_guardrail.evaluate import EvaluateArgumentError
from any_guardrail.providers.huggingface import HuggingFaceProvider
from any_guardrail.types import GuardrailOutput
from fastapi import FastAPI, HTTPException
from pydantic import BaseModel

# Tokenizers are shared and not safe across threads, so calls take turns; the wait is reported as queue_ms.
WORKERS = 1
KEEP_ALIVE_SECONDS = 75


class Call(BaseModel):
    prompt: str
    response: str | None = None


class OtherWeights(HuggingFaceProvider):
    """Loads a folder or hub id in place of the guardrail's own model, which the library picks from a fixed list."""

    def __init__(self, weights: str, **options: Any) -> None:
        super().__init__(**options)
        self.weights = weights

    def load_model(self, model_id: str, **kwargs: Any) -> None:
        super().load_model(self.weights, **kwargs)


class Host:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.name = GuardrailName(arguments.guardrail)
        self.weights: str | None = arguments.weights
        self.validate_options: dict[str, Any] = dict(arguments.validate)
        provider_options = dict(arguments.provider)
        provider: HuggingFaceProvider | None = None
        if self.weights:
            provider = OtherWeights(self.weights, **provider_options)
        elif provider_options:
            provider = HuggingFaceProvider(**provider_options)
        self.guardrail = AnyGuardrail.create(self.name, provider, **dict(arguments.create))

    def options_for(self, call: Call) -> dict[str, Any]:
        """Two guardrails take the prompt under a name of their own."""
        if self.name is GuardrailName.FLOWJUDGE:
            names: list[str] = getattr(self.guardrail, "required_inputs", [])
            return {"inputs": [{name: call.prompt} for name in names], **self.validate_options}
        if self.name is GuardrailName.LETTUCE_DETECT:
            return {"context": [call.prompt], **self.validate_options}
        return self.validate_options

    def judge(self, call: Call, arrived: float) -> dict[str, Any]:
        started = time.perf_counter()
        output = AnyGuardrail.evaluate(self.name, self.guardrail, call.prompt, call.response, **self.options_for(call))
        ended = time.perf_counter()
        if not isinstance(output, GuardrailOutput):
            raise TypeError("the guardrail gave several results for one text")
        if self.weights and output.usage:
            output.usage.model_id = self.weights
        return {
            **output.model_dump(mode="json", exclude={"raw"}, exclude_none=True),
            "queue_ms": (started - arrived) * 1000,
            "inference_ms": (ended - started) * 1000,
        }


def create_app(host: Host) -> FastAPI:
    app = FastAPI(openapi_url=None)
    executor = ThreadPoolExecutor(WORKERS)

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"guardrail": host.name.value}

    @app.post("/validate")
    async def validate(call: Call) -> dict[str, Any]:
        try:
            return await asyncio.wrap_future(executor.submit(host.judge, call, time.perf_counter()))
        except EvaluateArgumentError as error:
            raise HTTPException(400, str(error)) from error
        except Exception as error:
            raise HTTPException(500, f"{type(error).__name__}: {error}") from error

    return app


def option(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write {text}=VALUE")
    try:
        return key, json.loads(value)
    except json.JSONDecodeError:
        return key, value


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, epilog="A VALUE is read as JSON, or else as text.")
    names = [name.value for name in GuardrailName]
    parser.add_argument("guardrail", choices=names, metavar="GUARDRAIL", help=", ".join(names))
    parser.add_argument("--host", default="127.0.0.1", help="default: 127.0.0.1; the server asks for no key")
    parser.add_argument("--port", type=int, default=8000, help="default: 8000")
    parser.add_argument("--weights", metavar="MODEL", help="a folder or hub id to load in place of its own model")
    for flag, receiver in [
        ("--create", "the guardrail's constructor, such as threshold=0.8"),
        ("--validate", "every validate() call, such as policy=TEXT"),
        ("--provider", "HuggingFaceProvider, such as device=cuda"),
    ]:
        parser.add_argument(flag, type=option, action="append", default=[], metavar="KEY=VALUE", help=f"for {receiver}")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    try:
        host = Host(arguments)
    except (ImportError, OSError, TypeError, ValueError) as error:
        sys.exit(f"Could not load {arguments.guardrail}: {error}")
    uvicorn.run(
        create_app(host),
        host=arguments.host,
        port=arguments.port,
        access_log=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
    )


if __name__ == "__main__":
    main()
