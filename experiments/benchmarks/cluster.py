"""What a verdict costs the one machine that cannot be multiplied: the driver, and its dispatcher.

    python -m experiments.benchmarks.cluster DATA RUN --toolchain iac-eval-v1

It scores recorded replies on a private cluster. The verdict cache is on, so a second run leaves the nodes little to do:
the driver's share is the same either way. Start-up is left out, by counting from the first tenth of the records to the
last.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import psutil


def cpu(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, required=True)
def main(arguments: tuple[str, ...]) -> None:
    """ARGUMENTS are those of `refine score`."""
    with tempfile.TemporaryDirectory() as folder:
        records = Path(folder, "out/records.jsonl")
        command = [sys.executable, "-m", "refine", "score", *arguments, "--executor=ray", f"--out={records.parent}"]
        driver = psutil.Popen(command, stdout=subprocess.DEVNULL)
        seen: dict[int, tuple[float, float, float]] = {}
        while driver.poll() is None:
            time.sleep(0.1)
            try:
                count = records.read_bytes().count(b"\n")
                (dispatcher,) = (each for each in driver.children() if "refine.runner.ray.dispatcher" in each.cmdline())
                seen.setdefault(count, (cpu(driver), cpu(dispatcher), time.perf_counter()))
            except (OSError, ValueError, psutil.Error):  # It has not begun, or has just ended.
                continue
        if driver.returncode:
            raise SystemExit(driver.returncode)
        written = records.read_bytes()
    total = written.count(b"\n")
    counts = [count for count in seen if total / 10 <= count < total]
    if len(counts) < 2:
        raise SystemExit("too few replies to measure")
    first, last = min(counts), max(counts)
    names = ("driver cpu ms", "dispatcher cpu ms", "wall ms")
    each = {
        name: round(1000 * (after - before) / (last - first), 2)
        for name, before, after in zip(names, seen[first], seen[last], strict=True)
    }
    print(json.dumps({"verdicts": last - first, **each, "record bytes": len(written) // total}))


if __name__ == "__main__":
    main()
