"""No secret of the environment reaches a file or the terminal, even from a server that quotes it."""

import base64
import os
import re
import subprocess
import sys
import zlib
from contextlib import suppress

import pytest

from tests.queues import GOOD, records, task_of, write_suite
from tests.scripted import Fault

SECRETS = {
    "REFINE_API_KEY": "sk-MARKSECRET-endpoint",
    "OPENAI_API_KEY": "sk-MARKSECRET-provider",
    "AWS_SECRET_ACCESS_KEY": "MARKSECRET/aws",
    "AWS_SESSION_TOKEN": "MARKSECRET+session",
    "MLFLOW_TRACKING_PASSWORD": "MARKSECRET-mlflow",
}


def unpacked(content):
    """The content, and each base64 block in it, decoded and inflated."""
    yield content
    for block in re.findall(rb"[A-Za-z0-9+/]{40,}={0,2}", content):
        with suppress(ValueError, zlib.error):
            yield (decoded := base64.b64decode(block))
            yield zlib.decompress(decoded)


@pytest.mark.usefixtures("tracked")
def test_no_secret_is_written_or_printed(model, warm_verifier, tmp_path):
    from refine.core.cache import cache_dir

    def echo(request):
        said = f"MARKECHO {request.headers['authorization']}"
        first_try = sum(each.question == request.question for each in model.requests) == 1
        return {
            "a": Fault(500, said) if first_try else GOOD,
            "b": Fault(400, f"This model's maximum context length is 8 tokens. {said}", "context_length_exceeded"),
            "c": Fault(200, body=said.encode()) if first_try else GOOD,
            "d": Fault(400, said),
        }[task_of(request)]

    model.script = echo
    suite, cache = write_suite(tmp_path / "queues"), tmp_path / "cache"
    cache.mkdir()
    for shared in ("tools", "bytecode"):
        (cache / shared).symlink_to(cache_dir() / shared)
    proxy = model.url.removesuffix("/v1").replace("//", "//me:MARKSECRET-proxy@")
    environment = {**os.environ, **SECRETS, "HTTPS_PROXY": proxy, "REFINE_CACHE": str(cache)}

    def command(*arguments):
        refine = [sys.executable, "-m", "refine", *map(str, arguments)]
        return subprocess.run(refine, cwd=tmp_path, env=environment, capture_output=True, timeout=300)

    options = ["--limit", 4, "--concurrency", 1, "--jobs", 1, "--out", "out", *model.options]
    ran = command("run", "--suite", suite, *options)
    compared = command("compare", "out", "--html", "report.html")
    assert (ran.returncode, compared.returncode) == (3, 0), ran.stderr + compared.stderr
    assert {each.headers["authorization"] for each in model.requests} == {f"Bearer {SECRETS['REFINE_API_KEY']}"}
    outcomes = {record["task"]: record["outcome"] for record in records(tmp_path / "out")}
    assert (outcomes["a"], outcomes["d"]) == ("pass", "error")

    written = {str(file.relative_to(tmp_path)): file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
    written |= {"stdout": ran.stdout + compared.stdout, "stderr": ran.stderr + compared.stderr}

    def holding(mark):
        return {name for name, content in written.items() if any(mark in part for part in unpacked(content))}

    assert any(name.startswith("cache/verdicts/") for name in written)
    assert {"out/records.jsonl", "report.html", "mlruns/mlflow.db"} <= holding(b"MARKECHO")
    assert holding(b"MARKSECRET") == set()
