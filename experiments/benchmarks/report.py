"""How long a report takes to write, and to open in Chromium.

python -m experiments.benchmarks.report RUN...
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from refine.analysis.comparing import compare_runs
from refine.analysis.report import render_report
from refine.analysis.run_set import load_runs


def main(runs: list[Path]) -> None:
    study = load_runs(runs)
    comparison = compare_runs(study)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        file, start = Path(folder, "report.html"), time.perf_counter()
        size = file.write_bytes(render_report(study, comparison).encode())
        print(f"{size / 1e6:.1f} MB written in {time.perf_counter() - start:.1f} s")
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        page.goto(file.as_uri())
        page.wait_for_selector("#grid button")
        print(f"opened in {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
