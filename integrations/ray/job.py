"""Runs a scenario in shards on a Ray cluster, with a CPU for each, and merges the results here.

    python job.py scenario.yaml --shards 8 --out reports/on-ray

Every node needs the railgauge command. Flags after `--` go to `railgauge run`.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import ray
from ray.util.placement_group import placement_group
from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy

LOGS = ("run.json", "calls.jsonl", "events.jsonl")
BAD_INPUT, NOT_MEASURED = 2, 3


class Shard(NamedTuple):
    code: int
    stderr: str
    logs: dict[str, bytes]


def run_shard(command: list[str], secrets: dict[str, str]) -> Shard:
    """Runs on a node, in Ray's copy of the scenario's folder."""
    with tempfile.TemporaryDirectory() as out:
        done = subprocess.run([*command, "--out", out], env=os.environ | secrets, capture_output=True, text=True)
        paths = [Path(out, name) for name in LOGS]
        return Shard(done.returncode, done.stderr, {path.name: path.read_bytes() for path in paths if path.exists()})


def parse(words: list[str]) -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scenario", type=Path, help="its whole folder is sent to the nodes")
    parser.add_argument("--shards", type=int, required=True, help="how many processes send")
    parser.add_argument("--out", type=Path, required=True, help="the merged run folder, new or empty")
    parser.add_argument("--address", default="auto", help="the cluster, as for ray.init (default: auto)")
    parser.add_argument("--start-in", type=float, default=30, metavar="SECONDS", help="time to get ready (default: 30)")
    parser.add_argument("--env", action="append", default=[], metavar="NAME", help="pass a variable on; repeatable")
    parser.add_argument("--railgauge", type=shlex.split, default=["railgauge"], help="the command, on every node")
    parser.add_argument("--json", action="store_true", help="print the summary alone, as JSON")
    split = words.index("--") if "--" in words else len(words)
    args = parser.parse_args(words[:split])
    if not args.scenario.is_file():
        parser.error(f"{args.scenario}: no such file")
    if args.shards < 1 or not 0 < args.start_in <= 86_400:
        parser.error("--shards must be at least 1, and --start-in above 0 and at most a day")
    if args.out.exists() and (not args.out.is_dir() or any(args.out.iterdir())):
        parser.error(f"{args.out} is in use; give --out a new or empty folder")
    if unset := [name.split("=")[0] for name in args.env if name not in os.environ]:
        parser.error(f"--env takes the name of a variable that is set here; export {', '.join(unset)}")
    return args, words[split + 1 :]


def run_shards(args: argparse.Namespace, flags: list[str]) -> list[Shard]:
    """Reserves every CPU before it fixes the start, so that no shard waits in Ray's queue."""
    group = placement_group([{"CPU": 1}] * args.shards, strategy="SPREAD")
    if not group.wait(timeout_seconds=300):
        raise TimeoutError(f"the cluster did not have {args.shards} free CPUs within five minutes; use fewer shards")
    start_at = (datetime.now(UTC) + timedelta(seconds=args.start_in)).isoformat(timespec="milliseconds")
    print(f"{args.shards} shards start at {start_at}.", file=sys.stderr)
    command = [*args.railgauge, "run", f"./{args.scenario.name}", *flags, "--start-at", start_at]
    # As an argument, since Ray's dashboard shows a runtime environment's variables.
    secrets = {name: os.environ[name] for name in args.env}
    # A shard that is lost is not run again: its slots have passed.
    task = ray.remote(run_shard).options(
        num_cpus=1, max_retries=0, scheduling_strategy=PlacementGroupSchedulingStrategy(group)
    )
    return ray.get([task.remote([*command, f"--shard={i}/{args.shards}"], secrets) for i in range(args.shards)])


def merge(shards: list[Shard], args: argparse.Namespace) -> int:
    parent = Path(tempfile.mkdtemp(prefix="railgauge-shards-"))
    folders = [parent / str(index) for index in range(len(shards))]
    for folder, shard in zip(folders, shards, strict=True):
        folder.mkdir()
        for name, content in shard.logs.items():
            (folder / name).write_bytes(content)
    command = [*args.railgauge, "merge", *folders, "--out", args.out, *(["--json"] if args.json else [])]
    code = subprocess.run(command).returncode
    if (args.out / "summary.json").exists():
        shutil.rmtree(parent)
    else:
        print(f"The logs of the shards are kept in {parent}.", file=sys.stderr)
    return code


def main() -> int:
    args, flags = parse(sys.argv[1:])
    try:
        folder = str(args.scenario.resolve().parent)
        ray.init(address=args.address, runtime_env={"working_dir": folder}, log_to_driver=False)
        shards = run_shards(args, flags)
        for index, shard in enumerate(shards):
            if not shard.logs:
                print(f"Shard {index} measured nothing:\n{shard.stderr}", file=sys.stderr)
                return BAD_INPUT if shard.code == BAD_INPUT else NOT_MEASURED
        return merge(shards, args)
    except (OSError, ray.exceptions.RayError) as error:
        print(f"error: {error}", file=sys.stderr)
        return NOT_MEASURED


if __name__ == "__main__":
    sys.exit(main())
