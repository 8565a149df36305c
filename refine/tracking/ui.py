"""MLflow's own web interface on the store, served on loopback."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import httpx

from refine.core.errors import InputError, SystemFault
from refine.core.redaction import one_line
from refine.tracking.store import Store


@contextmanager
def serve_ui(store: Store, port: int) -> Iterator[tuple[str, subprocess.Popen[bytes]]]:
    """Yields the address of the table of runs once it answers, and the server's process."""
    if store.database and not store.database.exists():
        raise InputError(f"there are no runs in {store.database.parent}; start refine ui where you ran refine run")
    _require_free(port)
    command = [sys.executable, "-m", "mlflow", "server", "--backend-store-uri", store.uri]
    command += ["--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    # MLflow's job runner starts several more processes, and viewing needs none of them.
    environment = {**os.environ, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with tempfile.TemporaryFile() as log:
        server = subprocess.Popen(command, env=environment, stdout=log, stderr=log, start_new_session=True)
        try:
            while (page := _page(f"http://127.0.0.1:{port}", store.experiment)) is None:
                if server.poll() is not None:
                    log.seek(0)
                    last_line = log.read().decode(errors="replace").strip().rpartition("\n")[2]
                    raise SystemFault(f"MLflow's server did not start: {one_line(last_line)}")
                time.sleep(0.2)
            yield page, server
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)
            server.wait()


def _require_free(port: int) -> None:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        raise InputError(
            f"cannot listen on port {port}: {os.strerror(error.errno or 0)}; choose another --port"
        ) from None


def _page(address: str, experiment: str) -> str | None:
    try:
        reply = httpx.get(
            f"{address}/api/2.0/mlflow/experiments/get-by-name", params={"experiment_name": experiment}, trust_env=False
        )
    except httpx.TransportError:
        return None
    return (
        f"{address}/#/experiments/{reply.json()['experiment']['experiment_id']}/runs" if reply.is_success else address
    )
