"""The fault test at any seed, with MLflow on and every verdict made afresh.

python -m experiments.benchmarks.faults --seed 1
"""

import tempfile
from pathlib import Path

import click

from tests.fault_injection import endure, verdicts


@click.command()
@click.option("--seed", default=1)
@click.option("--kills", default=20)
def main(seed: int, kills: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        found = endure(Path(folder), seed, kills, ["--no-verdict-cache"], mlflow=True)
    is_same = verdicts(found.disturbed) == verdicts(found.calm)
    print(f"{found.kills} kills; {found.faults} faults in {found.calls} calls; the same verdicts: {is_same}")
    print(f"replies asked for again: {len(found.asked_again)} from the disk, {found.lost_in_flight} lost in flight")
    raise SystemExit(not is_same or bool(found.asked_again))


if __name__ == "__main__":
    main()
