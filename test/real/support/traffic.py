"""Makes three like calls with the real SDKs: `traffic.py URL KEY [spans]`. With `spans`, prints them as OTLP JSON."""

import sys

import anthropic
import openai

url, key = sys.argv[1:3]
SYSTEM, QUESTION, RESULT = "Be brief.", "When is high tide?", "High tide is at six."
SCHEMA = {"type": "object"}
CALL = {"name": "search", "arguments": '{"q": "tides"}'}

if "spans" in sys.argv:
    from opentelemetry import trace
    from opentelemetry.exporter.otlp.json.file.trace_exporter import FileSpanExporter
    from opentelemetry.instrumentation.openai_v2 import OpenAIInstrumentor
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(FileSpanExporter()))
    trace.set_tracer_provider(provider)
    OpenAIInstrumentor().instrument()


def chat() -> None:
    openai.OpenAI(base_url=f"{url}/v1", api_key=key).chat.completions.create(
        model="app",
        tools=[{"type": "function", "function": {"name": "search", "parameters": SCHEMA}}],
        messages=[
            {"role": "system", "content": SYSTEM},
            {"role": "user", "content": QUESTION},
            {"role": "assistant", "tool_calls": [{"id": "c1", "type": "function", "function": CALL}]},
            {"role": "tool", "tool_call_id": "c1", "content": RESULT},
            {"role": "user", "content": "Thanks, chat."},
        ],
    )


def messages() -> None:
    result = {"type": "tool_result", "tool_use_id": "c1", "content": [{"type": "text", "text": RESULT}]}
    anthropic.Anthropic(base_url=url, api_key=key).messages.create(
        model="app",
        max_tokens=50,
        system=[{"type": "text", "text": SYSTEM}],
        tools=[{"name": "search", "input_schema": SCHEMA}],
        messages=[
            {"role": "user", "content": QUESTION},
            {
                "role": "assistant",
                "content": [{"type": "tool_use", "id": "c1", "name": "search", "input": {"q": "tides"}}],
            },
            {"role": "user", "content": [result, {"type": "text", "text": "Thanks, messages."}]},
        ],
    )


def responses() -> None:
    openai.OpenAI(base_url=f"{url}/v1", api_key=key).responses.create(
        model="app",
        instructions=SYSTEM,
        tools=[{"type": "function", "name": "search", "parameters": SCHEMA}],
        input=[
            {"role": "user", "content": QUESTION},
            {"type": "function_call", "call_id": "c1", **CALL},
            {"type": "function_call_output", "call_id": "c1", "output": RESULT},
            {"role": "user", "content": [{"type": "input_text", "text": "Thanks, responses."}]},
        ],
    )


if "spans" in sys.argv:
    with trace.get_tracer("app").start_as_current_span("POST /support", attributes={"http.route": "/support"}):
        chat()
    chat()
else:
    chat()
    messages()
    responses()
    openai.OpenAI(base_url=f"{url}/v1", api_key=key).embeddings.create(model="embed", input=["A passage."])
