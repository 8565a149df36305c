"""Start a worker in the outer sandbox: a network with only loopback, a small disk, and none of the user's files."""

import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from refine.core.cache import cache_dir
from refine.core.settings import VerifierSettings
from refine.domains.terraform.messages import Setup
from refine.domains.terraform.toolchain import Tools
from refine.sandbox import bubblewrap as sandbox

DISK_LIMIT = 1 << 30
_SANDBOX_ROOT = Path("/sandbox")


@dataclass(frozen=True)
class Launcher:
    tools: Tools
    settings: VerifierSettings
    bubblewrap: Path | None

    def launch(self, channel: int, log: IO[bytes]) -> tuple[subprocess.Popen[bytes], Setup]:
        """The worker reads and writes `channel`, and ends when that closes. So it can't outlive this process."""
        # Packages are read-only in the sandbox, and compiling moto afresh would cost seconds at every start.
        bytecode = cache_dir() / "bytecode"
        bytecode.mkdir(parents=True, exist_ok=True)
        command = [str(sandbox.interpreter()), "-P", "-S", "-m", "refine.domains.terraform.worker"]
        if self.bubblewrap:
            root = _SANDBOX_ROOT
            command = [*self._sandbox(self.bubblewrap), "--bind", str(bytecode), str(bytecode), *command]
        else:
            root = Path(tempfile.mkdtemp(prefix="refine-")).resolve()
            for name, path in self._mounts().items():
                (root / "tools" / name).parent.mkdir(parents=True, exist_ok=True)
                (root / "tools" / name).symlink_to(path)
        environment = {
            "PYTHONPATH": os.pathsep.join(sandbox.python_path()),
            "PYTHONPYCACHEPREFIX": str(bytecode),
            "PYTHONUTF8": "1",
            "HOME": str(root),
            "GRPC_ENABLE_FORK_SUPPORT": "0",
            "GRPC_VERBOSITY": "NONE",
            "MALLOC_ARENA_MAX": "2",
        }
        process = subprocess.Popen(
            command, stdin=channel, stdout=log, stderr=log, env=environment, cwd="/", start_new_session=True
        )
        versions = {name: binary.version for name, binary in self.tools.providers.items()}
        limit = self.settings.memory_limit
        return process, Setup(root=root, bubblewrap=self.bubblewrap, providers=versions, memory_limit=limit)

    def _sandbox(self, bubblewrap: Path) -> list[str]:
        # When process 1 ends, however it does, the kernel ends all the others.
        arguments = [str(bubblewrap), *sandbox.ISOLATED, "--as-pid-1"]
        arguments += ["--proc", "/proc", "--dev", "/dev", "--dir", "/tmp"]
        arguments += [*sandbox.python(), *sandbox.read_only([bubblewrap, bubblewrap.parents[1] / "lib"])]
        arguments += ["--size", str(DISK_LIMIT), "--tmpfs", str(_SANDBOX_ROOT)]
        for name, path in self._mounts().items():
            arguments += ["--ro-bind", str(path), str(_SANDBOX_ROOT / "tools" / name)]
        return arguments

    def _mounts(self) -> dict[str, Path]:
        mounts = {"terraform": self.tools.core.path, "opa": self.tools.opa.path}
        for name, binary in self.tools.providers.items():
            mounts[f"providers/{name}/terraform-provider-{name}"] = binary.path
        for name, folder in (("modules", self.settings.modules), ("further", self.settings.providers)):
            if folder:
                mounts[name] = folder.resolve()
        return mounts
