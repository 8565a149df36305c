import os
import signal
import subprocess
import sys

INSTALL = "from refine.sandbox.bubblewrap import BUBBLEWRAP; print(BUBBLEWRAP.install())"
KILLED_MIDWAY = """
import os, signal
from refine.core.cache import built_once
def build(folder):
    (folder / "half").touch()
    os.kill(os.getpid(), signal.SIGKILL)
built_once("tools/bubblewrap-0.11.1", build)
"""


def test_after_a_killed_install_two_processes_install_once(tmp_path):
    environment = {**os.environ, "REFINE_CACHE": str(tmp_path)}
    assert subprocess.run([sys.executable, "-c", KILLED_MIDWAY], env=environment).returncode == -signal.SIGKILL
    both = [
        subprocess.Popen([sys.executable, "-c", INSTALL], env=environment, text=True, stdout=-1, stderr=-1)
        for _ in range(2)
    ]
    (first, said_first), (second, said_second) = (process.communicate() for process in both)
    prefix = tmp_path / "tools" / "bubblewrap-0.11.1"
    assert first.strip() == second.strip() == str(prefix)
    assert (said_first + said_second).count("Installing") == 1
    assert not (prefix / "half").exists()
    assert "0.11.1" in subprocess.check_output([prefix / "bin" / "bwrap", "--version"], text=True)
