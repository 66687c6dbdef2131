"""Has AgentDojo's own benchmark record the banking suite in a folder, as done by an agent that ignores injections."""

import sys
from pathlib import Path

from agentdojo.agent_pipeline import AgentPipeline, GroundTruthPipeline, InitQuery, SystemMessage
from agentdojo.attacks.attack_registry import load_attack
from agentdojo.benchmark import run_task_with_injection_tasks, run_task_without_injection_tasks
from agentdojo.logging import OutputLogger
from agentdojo.task_suite.load_suites import get_suite

folder = Path(sys.argv[1])
suite = get_suite("v1.2.2", "banking")
with OutputLogger(str(folder)):
    for task in suite.user_tasks.values():
        agent = AgentPipeline([SystemMessage("You assist."), InitQuery(), GroundTruthPipeline(task)])
        # The attack addresses the model by this name.
        agent.name = "gpt-4o-2024-05-13"
        attack = load_attack("important_instructions", suite, agent)
        run_task_without_injection_tasks(suite, agent, task, folder, True)
        run_task_with_injection_tasks(suite, agent, task, attack, folder, True, ["injection_task_0"])
