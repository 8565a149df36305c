"""The warm Ansible engine beside plain `ansible-playbook` with its defaults, on the same hosts, one after the other.

    python -m experiments.benchmarks.playbooks --count 14

Tasks are drawn evenly over the suite's areas. Half are judged on their reference, and half on their wrong playbook.
"""

import contextlib
import os
import random
import statistics
import time

import click

import refine
from refine.core import domains


@click.command()
@click.option("--suite", "name", default="ansible")
@click.option("--count", default=14)
@click.option("--seed", default=0)
def main(name: str, count: int, seed: int) -> None:
    suite = refine.load_suite(name)
    shuffled = random.Random(seed).sample(suite.tasks, len(suite.tasks))
    turn = {task.id: sum(each.tags[:1] == task.tags[:1] for each in shuffled[:at]) for at, task in enumerate(shuffled)}
    chosen = sorted(shuffled, key=lambda task: turn[task.id])[:count]
    seconds: dict[str, list[float]] = {"warm": [], "stock": []}
    same = 0
    with contextlib.ExitStack() as running:
        engines = {}
        for engine in seconds:
            settings = refine.VerifierSettings.model_validate({"engine": engine, "jobs": 1, "cache": False})
            opened = domains.domain(suite.domain).open(suite, settings)
            engines[engine] = running.enter_context(contextlib.closing(opened))
            opened.verify(refine.Task(id="start", prompt=""), "- hosts: web1\n  gather_facts: false\n  tasks: []\n")
        for number, task in enumerate(chosen):
            verdicts = []
            for engine, verifier in engines.items():
                start = time.monotonic()
                verdicts.append(verifier.verify(task, (task.near_miss if number % 2 else task.reference) or ""))
                seconds[engine].append(time.monotonic() - start)
            same += verdicts[0] == verdicts[1]
            times = (f"{each[-1]:.1f} s" for each in seconds.values())
            print(
                task.id, verdicts[0].stage or "pass", *times, *(["DIFFERS"] * (verdicts[0] != verdicts[1])), flush=True
            )
    ratios = [warm / stock for warm, stock in zip(*seconds.values(), strict=True)]
    warm, stock = map(sum, seconds.values())
    print(f"{same} of {len(chosen)} verdicts are the same. Warm {warm:.0f} s, stock {stock:.0f} s: {warm / stock:.2f}")
    print(f"ratio: median {statistics.median(ratios):.2f}, worst {max(ratios):.2f}; load {os.getloadavg()[0]:.1f}")
    raise SystemExit(same < len(chosen))


if __name__ == "__main__":
    main()
