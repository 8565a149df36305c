"""How long the operations fixture takes to be ready, once installed. It exits with 1 if a start takes 20 s or more.

python -m experiments.benchmarks.fixture --starts 5
"""

import contextlib
import os
import statistics
import time

import click
import psutil

from refine.domains.ops.fixture import PROGRAMS, Fixture

LIMIT = 20


@click.command()
@click.option("--starts", default=5, type=click.IntRange(1))
def main(starts: int) -> None:
    for package in PROGRAMS.values():
        package.install()
    seconds = []
    for seed in range(starts):  # A new seed each time, so that making its data is counted.
        with contextlib.closing(Fixture(seed)) as fixture:
            start = time.monotonic()
            fixture.access()
            seconds.append(time.monotonic() - start)
            memory = sum(each.memory_info().rss for each in psutil.Process().children(recursive=True))
        print(f"seed {seed}: ready in {seconds[-1]:.1f} s, {memory / 1e6:.0f} MB")
    print(f"median {statistics.median(seconds):.1f} s, slowest {max(seconds):.1f} s, load {os.getloadavg()[0]:.1f}")
    if max(seconds) >= LIMIT:
        raise SystemExit(f"slower than {LIMIT} s")


if __name__ == "__main__":
    main()
