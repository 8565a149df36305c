"""The serving process. It reads a Launch from standard input, prints its address, and lives until that input closes."""

import os
import sys
import threading
from pathlib import Path
from typing import Any

from pydantic import Field

from refine.core.values import Value

# Tokens a slot, prompt and reply together. llama.cpp lowers it to what the model was trained for.
CONTEXT = 8192


class Launch(Value):
    file: Path
    alias: str
    api_key: str = Field(repr=False)
    slots: int
    threads: int


def main() -> None:
    launch = Launch.model_validate_json(sys.stdin.readline())
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    # llama.cpp logs to both streams, and nobody drains the pipe after the address.
    to_parent = os.dup(1)
    os.dup2(2, 1)
    # A thread that spins takes the core from the one it waits for, whenever a verifier runs too.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")

    import xllamacpp

    server = xllamacpp.Server(_parameters(launch))
    os.write(to_parent, f"{server.listening_address}\n".encode())
    threading.Event().wait()


def _exit_with_parent() -> None:
    """The kernel closes the pipe however the parent ends, kill -9 included."""
    while os.read(0, 1):
        pass
    os._exit(0)


def _parameters(launch: Launch) -> Any:
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = str(launch.file)
    params.model_alias = {launch.alias}
    params.verbosity = 1  # Errors only.

    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [launch.api_key]
    params.cors_origins = ""
    params.cors_origins_explicit = True
    params.cors_credentials = False
    params.ui = False
    params.endpoint_slots = False

    params.n_parallel = launch.slots
    params.n_ctx = CONTEXT * launch.slots
    params.ctx_shift = False  # It would drop the start of a long conversation without a word.
    params.cache_ram_mib = 1024  # Prompts that left their slot, kept for their prefixes. The default is 8 GB.
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = launch.threads
    if all(device["name"] in ("CPU", "BLAS") for device in xllamacpp.get_device_info()):
        # On a CPU, flash attention slows the writing of a reply to a long prompt.
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED

    # Only temperature shapes a sample, as in OpenAI's API; llama.cpp would also trim the distribution.
    params.sampling.top_k = 0
    params.sampling.top_p = 1.0
    params.sampling.min_p = 0.0
    return params
