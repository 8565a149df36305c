"""Terraform outside the sandbox: in an empty folder, on a configuration of ours, without the user's credentials."""

import contextlib
import json
import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from refine.domains.terraform.messages import Finished
from refine.domains.terraform.registry.addresses import Unavailable

_TIME_LIMIT = 900
_INHERITED = re.compile(r"PATH|(?i:(?:https?|no)_proxy)|SSL_CERT_(?:FILE|DIR)|GIT_SSL_CA(?:INFO|PATH)")
_SWITCHES = {
    "CHECKPOINT_DISABLE": "1",
    "TF_IN_AUTOMATION": "1",
    "TF_INPUT": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ALLOW_PROTOCOL": "https:http",
    "AWS_EC2_METADATA_DISABLED": "true",
}


@dataclass(frozen=True)
class Workspace:
    terraform: Path
    folder: Path
    environment: dict[str, str]

    def run(self, command: str, configuration: dict[str, Any]) -> Finished:
        (self.folder / "main.tf.json").write_text(json.dumps(configuration))
        with subprocess.Popen(
            [self.terraform, command, "-no-color"],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            errors="replace",
            start_new_session=True,
        ) as process:
            try:
                stdout, stderr = process.communicate(timeout=_TIME_LIMIT)
            except subprocess.TimeoutExpired:
                raise Unavailable(f"the download took over {_TIME_LIMIT} s") from None
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)  # Its `git` too.
        return Finished(status=process.returncode, stdout=stdout, stderr=stderr)


@contextlib.contextmanager
def workspace(terraform: Path, cli_settings: str) -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory(prefix="refine-fetch-") as home:
        folder, settings = Path(home).resolve() / "work", Path(home, "settings.tfrc")
        folder.mkdir()
        settings.write_text(cli_settings, encoding="utf-8")
        inherited = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)}
        places = {"HOME": home, "TMPDIR": home, "TF_CLI_CONFIG_FILE": str(settings)}
        yield Workspace(terraform, folder, inherited | _SWITCHES | places)
