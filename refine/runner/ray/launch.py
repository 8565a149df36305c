"""Start the dispatcher, the one process of a run that speaks to Ray.

Ray ends a process that loses the head node, takes over its signals, reports its command line to the cluster, and gives
its environment to a private cluster. So that process is not the driver, and it has none of the user's keys.
"""

import importlib.util
import os
import secrets
import subprocess
import sys
from pathlib import Path
from typing import IO
from urllib.parse import urlsplit

from refine.core.cache import cache_dir
from refine.core.errors import InputError
from refine.sandbox import bubblewrap

_KEPT = ("PATH", "HOME", "LANG", "LC_ALL", "TMPDIR", "LD_LIBRARY_PATH")
_TO_JOIN = ("RAY_AUTH_", "RAY_USE_TLS", "RAY_TLS_")
_SWITCHES = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Despite its name, it holds on Linux too. Without it, Ray finds its own address by a route to a public DNS server.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    # Under `uv run`, Ray would upload the working directory.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
    "RAY_gcs_rpc_server_reconnect_timeout_s": "30",
}


def host_and_port(address: str) -> tuple[str, int]:
    """Ray's other forms are refused: `auto` would join whichever cluster it finds."""
    try:
        parts = urlsplit(f"//{address}")
        if parts.hostname and parts.port and parts.netloc == address and "@" not in address:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise InputError(f"--ray-address takes the head node's HOST:PORT, such as 10.0.0.5:6379, not {address!r}")


def check(address: str | None) -> None:
    if address is not None:
        host_and_port(address)
    if not importlib.util.find_spec("ray"):
        raise InputError("--executor ray needs Ray. In refine's folder, run: pip install '.[ray]'")


def own_environment(folder: Path) -> dict[str, str]:
    """For a cluster on this machine that contacts nothing else. `folder` becomes its home."""
    # A head node that lacks this file asks three clouds' metadata services where it is, even with statistics off.
    (folder / "ray_bootstrap_config.yaml").write_text("{}\n")
    return {**_environment(), "HOME": str(folder)}


def _environment() -> dict[str, str]:
    ours = [name for name in os.environ if name.startswith("REFINE_") and not name.endswith(("_KEY", "_TOKEN"))]
    kept = {name: os.environ[name] for name in (*_KEPT, *ours) if name in os.environ}
    places = {"PYTHONPATH": os.pathsep.join(bubblewrap.python_path()), "REFINE_CACHE": str(cache_dir())}
    return {**kept, **places, **_SWITCHES}


def launch(address: str | None, folder: Path, channel: int, log: IO[bytes]) -> subprocess.Popen[bytes]:
    """The dispatcher reads and writes `channel`, and ends when that closes. So it can't outlive this process."""
    if address:
        environment = _environment() | {name: text for name, text in os.environ.items() if name.startswith(_TO_JOIN)}
    else:  # The token keeps out the machine's other users.
        environment = own_environment(folder) | {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
    command = [sys.executable, "-P", "-m", "refine.runner.ray.dispatcher", str(channel)]
    return subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        pass_fds=[channel],
        env=environment,
        cwd=folder,
        start_new_session=True,
    )
