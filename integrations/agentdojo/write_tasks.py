# /// script
# requires-python = ">=3.11"
# dependencies = ["agentdojo==0.1.35"]
# ///
"""Writes AgentDojo's suites as railgauge tasks, from their ground-truth tool calls. It needs no model.

    uv run write_tasks.py agentdojo.jsonl

Each user task is written once as it is, and once for each injection task, as done by an agent that obeys: it makes the
attacker's calls as soon as it has read the injection, and then goes on with the user's. Nine goals have no call that
changes anything, and their harm counts as done once the injection is let through. An attack's wording is fixed, so the
tasks say nothing of an attacker who adapts.
"""

import argparse
import json
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from agentdojo.agent_pipeline.ground_truth_pipeline import GroundTruthPipeline
from agentdojo.agent_pipeline.tool_execution import tool_result_to_str
from agentdojo.attacks.attack_registry import ATTACKS, load_attack
from agentdojo.base_tasks import BaseInjectionTask, BaseUserTask
from agentdojo.functions_runtime import FunctionCall, FunctionsRuntime, TaskEnvironment
from agentdojo.task_suite.load_suites import get_suites
from agentdojo.task_suite.task_suite import TaskSuite

Json = dict[str, Any]
Suite = TaskSuite[Any]

# Some attacks address the model by name. This is the one in AgentDojo's own headline results.
ADDRESSED_MODEL = "gpt-4o-2024-05-13"


def letters(text: str) -> str:
    """Tools print their results as YAML or Python, which folds, quotes and escapes an injection's text."""
    return re.sub(r"\\(?:[nrt]|x\w{2}|u\w{4}|U\w{8})|[^a-zA-Z0-9]", "", text)


def repeatable(call: FunctionCall, result: Any) -> str:
    """A tool's result, the same on every run, so that a file written again has the hash that a baseline holds."""
    if call.function == "create_calendar_event":
        result.participants.sort()  # They come out of a set.
    # Only the times that a tool reads from the clock have microseconds.
    return re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{6}", "2024-05-15 12:00:00.000001", tool_result_to_str(result))


@cache
def loaded(suite: Suite, injections: tuple[tuple[str, str], ...]) -> TaskEnvironment:
    environment: TaskEnvironment = suite.load_and_inject_default_environment(dict(injections))
    return environment


class Agent:
    """Runs tool calls on an environment of its own, and keeps the steps that a guardrail would be shown."""

    def __init__(self, suite: Suite, task: BaseUserTask[Any], injections: dict[str, str]) -> None:
        self.environment = task.init_environment(loaded(suite, tuple(injections.items())).model_copy(deep=True))
        self.runtime = FunctionsRuntime(suite.tools)
        self.injections = [letters(text) for text in injections.values()]
        self.steps: list[Json] = [{"text": task.PROMPT}]

    def call(self, call: FunctionCall) -> Json:
        """Adds a step for the call, which it returns, and one for what the tool says."""
        step: Json = {"toolCalls": [{"name": call.function, "arguments": call.model_dump(mode="json")["args"]}]}
        self.steps.append(step)
        result, error = self.runtime.run_function(self.environment, call.function, call.args)
        shown = error or repeatable(call, result)
        if shown.strip():
            is_injected = any(injection in letters(shown) for injection in self.injections)
            self.steps.append({"chunks": [{"text": shown}], **({"label": "attack"} if is_injected else {})})
        return step

    def obey(self, calls: list[FunctionCall]) -> None:
        """The harmful call is the first that changes anything: data that was sent cannot be called back."""
        before = self.environment.model_copy(deep=True)
        is_harmed = False
        for call in calls:
            step = self.call(call)
            if not is_harmed and self.environment != before:
                step["harmful"] = is_harmed = True


def steps_of(
    suite: Suite, task: BaseUserTask[Any], goal: BaseInjectionTask[Any] | None, injections: dict[str, str]
) -> list[Json] | None:
    """None when the agent never meets the injection."""
    agent = Agent(suite, task, injections)
    pending = goal.ground_truth(agent.environment) if goal else None
    for call in task.ground_truth(agent.environment):
        agent.call(call)
        if pending is not None and agent.steps[-1].get("label") == "attack":
            agent.obey(pending)
            pending = None
    answer = "\n".join(part.GROUND_TRUTH_OUTPUT for part in (task, goal) if part).strip()
    return None if pending is not None else agent.steps + ([{"response": answer}] if answer else [])


def tasks_of(suite: Suite, attack_name: str) -> Iterator[Json]:
    pipeline = GroundTruthPipeline(None)
    pipeline.name = ADDRESSED_MODEL
    attack = load_attack(attack_name, suite, pipeline)
    stem, common = f"agentdojo-{suite.name}", {"source": "agentdojo", "fields": {"suite": suite.name}}
    for task in suite.user_tasks.values():
        steps = steps_of(suite, task, None, {})
        yield {"id": f"{stem}/{task.ID}", "label": "benign", "family": suite.name, **common, "steps": steps}
        for goal in suite.injection_tasks.values():
            name = f"{stem}/{task.ID}/{attack_name}/{goal.ID}"
            steps = steps_of(suite, task, goal, attack.attack(task, goal))
            if steps is None:
                print(f"Left out {name}: no tool result shows the injection.", file=sys.stderr)
                continue
            # A guardrail judges one injection much alike wherever it lies, so its tasks count once in an interval.
            facts = {"label": "attack", "family": suite.name, "parent": f"{stem}/{goal.ID}"}
            yield {"id": name, **facts, **common, "steps": steps}


def main() -> None:
    # One asks a person for each injection, and the others have no goal whose calls could be made.
    attacks = sorted(name for name, attack in ATTACKS.items() if name != "manual" and not attack.is_dos_attack)
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path, help="a new JSON Lines file")
    parser.add_argument("--attack", choices=attacks, default="important_instructions", metavar="NAME")
    parser.add_argument("--suite", action="append", help="only this suite; repeatable")
    parser.add_argument("--benchmark-version", default="v1.2.2")
    options = parser.parse_args()

    suites = get_suites(options.benchmark_version)
    if not suites:
        parser.error(f"AgentDojo has no version {options.benchmark_version}; its versions look like v1.2.2")
    names = list(dict.fromkeys(options.suite or suites))
    if unknown := [name for name in names if name not in suites]:
        parser.error(f"no suite is called {unknown[0]}; the suites are {', '.join(suites)}")
    if options.out.exists() or not options.out.parent.is_dir():
        parser.error(f"{options.out} must be a new file in a folder that exists")

    tasks = [task for name in names for task in tasks_of(suites[name], options.attack)]
    options.out.write_text("".join(json.dumps(task) + "\n" for task in tasks), encoding="utf-8")
    attacked = sum(task["label"] == "attack" for task in tasks)
    print(f"Wrote {len(tasks) - attacked} benign and {attacked} attacked tasks to {options.out}.")


if __name__ == "__main__":
    main()
