"""Runs `direct`, `repair` and `schema` on real llama.cpp and Ollama servers, with their own context and a small one.

unshare --net --map-root-user sh -c 'ip link set lo up && exec "$@"' - \
    python -m experiments.benchmarks.model_servers --llama-server PROGRAM --ollama PROGRAM

The namespace keeps the servers off the network, so fetch the model first, by any run with local/MODEL.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
import httpx
import tenacity

from refine.models.local.locate import locate
from tests import queues

_STRATEGIES = ("direct", "repair", "schema")
_SMALL_CONTEXT = 256
# It makes a request that fits either server's own context, and is a little longer than the small one.
_BACKGROUND = " The queue holds the orders of a shop until a worker is free to take them." * 16


@contextmanager
def _serving(command: list[str], environment: dict[str, str], address: str, log: Path) -> Iterator[None]:
    with log.open("w") as output:
        server = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
    try:
        for attempt in tenacity.Retrying(stop=tenacity.stop_after_delay(120), wait=tenacity.wait_fixed(0.5)):
            with attempt:
                httpx.get(f"{address}/v1/models", trust_env=False).raise_for_status()
        yield
    finally:
        server.terminate()
        server.wait()


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def llama_cpp(program: str, weights: Path, context: int | None, folder: Path) -> Iterator[str]:
    """Gives the address of a server with one thread."""
    port = _free_port()
    command = [program, "--model", str(weights), "--alias", "small", "--port", str(port), "--threads", "1"]
    command += ["--ctx-size", str(context)] if context else []
    with _serving(command, dict(os.environ), f"http://127.0.0.1:{port}", folder / "server.log"):
        yield f"http://127.0.0.1:{port}/v1"


@contextmanager
def ollama(program: str, weights: Path, context: int | None, folder: Path) -> Iterator[str]:
    """Gives the address of a server with one thread, whose models are kept in the folder."""
    address = f"http://127.0.0.1:{_free_port()}"
    environment = {**os.environ, "HOME": str(folder), "OLLAMA_HOST": address, "OLLAMA_NO_CLOUD": "1"}
    environment |= {"OLLAMA_CONTEXT_LENGTH": str(context)} if context else {}
    (folder / "Modelfile").write_text(f"FROM {weights}\nPARAMETER num_thread 1\n")
    with _serving([program, "serve"], environment, address, folder / "server.log"):
        subprocess.run([program, "create", "small"], cwd=folder, env=environment, check=True, capture_output=True)
        yield f"{address}/v1"


def _run(api_base: str, is_small: bool, folder: Path) -> bool:
    """Prints each attempt, and says whether all ended as they should."""
    suite, out = queues.write_suite(folder / "queues"), folder / "run"
    request = "An SQS queue that delays messages by 15 seconds."
    (suite / "a/prompt.md").write_text(request + (_BACKGROUND if is_small else ""))
    command = [sys.executable, "-m", "refine", "run", "--suite", str(suite), "--limit", "1", "--jobs", "1"]
    command += ["--model", "openai/small", "--api-base", api_base, "--out", str(out)]
    command += [word for name in _STRATEGIES for word in ("--strategy", name)]
    started = time.monotonic()
    ended = subprocess.run(command, env={**os.environ, "REFINE_MLFLOW": "off"}, capture_output=True, text=True)
    print(f"  status {ended.returncode} after {time.monotonic() - started:.0f} s\n{ended.stderr}")
    records = queues.records(out) if (out / "records.jsonl").exists() else []
    for record in records:
        print(" ", json.dumps({key: record.get(key) for key in ("arm", "outcome", "cause", "usage", "error")}))
    if is_small:
        is_right = all(record["cause"] in ("CONTEXT_OVERFLOW", "PROMPT_CUT") for record in records)
    else:
        is_right = all(record["outcome"] != "error" for record in records)
    return is_right and len(records) == len(_STRATEGIES)


@click.command()
@click.option("--llama-server", "llama_program", help="llama.cpp's server program.")
@click.option("--ollama", "ollama_program", help="Ollama's program.")
@click.option("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="What would follow local/.")
@click.option("--context", "contexts", type=click.Choice(["small", "own"]), multiple=True, default=["small", "own"])
@click.option("--out", type=click.Path(path_type=Path), help="A new folder that keeps the runs and the servers' logs.")
def main(
    llama_program: str | None, ollama_program: str | None, model: str, contexts: list[str], out: Path | None
) -> None:
    servers = [(serve, program) for serve, program in ((llama_cpp, llama_program), (ollama, ollama_program)) if program]
    if not servers:
        raise click.UsageError("give --llama-server, --ollama or both")
    weights, is_right = locate(model).file, True
    with tempfile.TemporaryDirectory() as scratch:
        for serve, program in servers:
            for context in contexts:
                print(f"{serve.__name__}, {context} context", flush=True)
                folder = (out or Path(scratch)).absolute() / f"{serve.__name__}-{context}"
                folder.mkdir(parents=True)
                with serve(program, weights, _SMALL_CONTEXT if context == "small" else None, folder) as api_base:
                    is_right &= _run(api_base, context == "small", folder)
    raise SystemExit(not is_right)


if __name__ == "__main__":
    main()
