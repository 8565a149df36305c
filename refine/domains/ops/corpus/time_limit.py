"""Runs a command for a limited time, as `python time_limit.py SECONDS COMMAND [ARGUMENT ...]`.

The Kubernetes client waits for a kubeconfig's `exec` command without end, so it is given this one in its place.
"""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from tempfile import TemporaryFile


def run(seconds: float, command: list[str]) -> int:
    # The output goes to files, since a process that the command leaves behind would hold the client's pipes open.
    with TemporaryFile() as output, TemporaryFile() as errors:
        stderr = None if sys.stderr.isatty() else errors
        process = subprocess.Popen(command, stdout=output, stderr=stderr, start_new_session=True)
        try:
            status = process.wait(seconds)
        finally:
            if process.returncode != 0:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        for file, stream in ((output, sys.stdout), (errors, sys.stderr)):
            file.seek(0)
            stream.buffer.write(file.read())
        return status


if __name__ == "__main__":
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit(1))
    try:
        sys.exit(run(float(sys.argv[1]), sys.argv[2:]))
    except (OSError, subprocess.TimeoutExpired) as error:
        sys.exit(str(error) if isinstance(error, OSError) else "The command did not finish in time.")
