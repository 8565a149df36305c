"""One attempt's hosts, network and controller, from their start to the moment that nothing of them is left."""

import contextlib
import os
import select
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial

from . import linux, wire
from .pace import Pace
from .zygote import Zygote

TOOLS = "/roots/0"
_GATEWAY, _PROCESSES, _OUTPUT_BYTES = "10.20.0.1", 500, 16 << 20
_LONGEST_DELAY = 4
"""In time limits. A playbook that a busy machine has delayed by more is given up."""


class Scene:
    def __init__(self, hosts: Mapping[str, tuple[str, Zygote]], controller: Zygote, settings: wire.Message) -> None:
        """`hosts` has each one's address, and the zygote of its root."""
        self._hosts, self._controller, self._settings = hosts, controller, settings
        self._running: list[int] = []
        self._pace, self._had_daemons = Pace(), False

    def start(self, files: Mapping[str, str]) -> None:
        self._pace, self._had_daemons = Pace(), False
        for name, content in files.items():
            os.makedirs(os.path.dirname(path := f"{wire.WORK}/{name}"), exist_ok=True)
            with open(path, "wb") as file:
                file.write(content.encode("latin-1"))
        links = ["link set lo up", "link add br0 type bridge", f"address add {_GATEWAY}/24 dev br0", "link set br0 up"]
        for name, (address, zygote) in self._hosts.items():
            with socket.socket(socket.AF_UNIX) as listening:
                listening.bind(f"{wire.SOCKETS}/{name}")
                listening.listen(64)
                self._running.append(pid := zygote.fork({"name": name, "address": address}, listening.fileno()))
            os.symlink(name, f"{wire.SOCKETS}/{address}")
            links += [f"link add v{pid} type veth peer name eth0 netns {pid}", f"link set v{pid} master br0 up"]
        _ip(links)
        for pid, (address, _) in zip(self._running, self._hosts.values(), strict=True):
            own = [f"address add {address}/24 brd + dev eth0", "link set eth0 up", f"route add default via {_GATEWAY}"]
            # The kernel would draw a hardware address, and add an IPv6 one a second later. Facts must not vary.
            steady = f"link set eth0 address 02:00:{socket.inet_aton(address).hex(':')} addrgenmode none"
            _ip(["link set lo up", steady, *own], partial(linux.join_network, pid))

    def conditions(self) -> wire.Message:
        """Report how busy the machine was since the start, and whether anything ran on the hosts in the background."""
        return {"slowdown": self._pace.slowdown, "had_daemons": self._had_daemons}

    def clear(self) -> None:
        for pid in self._running:
            os.kill(pid, signal.SIGKILL)
        for pid in self._running:
            os.waitpid(pid, 0)
        if self._running:
            _ip(["link delete br0"])
        self._running = []
        for folder in (wire.SOCKETS, wire.WORK):
            linux.unmount(folder)
            linux.mount("tmpfs", folder, "size=256m,nr_inodes=100k,mode=755")
        for folder in ("home", "tmp", "shm"):
            os.mkdir(f"{wire.WORK}/{folder}")

    def shell(self, scripts: Mapping[str, list[str]]) -> dict[str, list[wire.Message]]:
        """Run each host's scripts in turn, on all hosts at once. With no status, the host is gone or was `late`."""

        def run(host: str) -> list[wire.Message]:
            replies: list[wire.Message] = []
            is_late = False
            for script in scripts[host]:
                reply: wire.Message = {}
                if all(each["status"] is not None for each in replies):
                    try:
                        reply = wire.ask_host(host, {"command": f"set -e\n{script}"}, self._settings["seconds"])
                    except (OSError, EOFError) as error:
                        is_late = isinstance(error, TimeoutError)
                status, said = reply.get("status"), f"{reply.get('out', '')}{reply.get('err', '')}"
                replies.append(
                    {"status": status if isinstance(status, int) else None, "output": said[-2000:], "late": is_late}
                )
            return replies

        self._pace.begin()
        with ThreadPoolExecutor(len(self._hosts)) as threads:
            futures = {host: threads.submit(run, host) for host in scripts}
            while not self._pace.wait(lambda seconds: not wait(futures.values(), seconds).not_done):
                pass
        self._look_for_daemons()
        return {host: future.result() for host, future in futures.items()}

    def control(self, message: wire.Message) -> wire.Message:
        """Run the controller to its end, or to a limit. Time that a busy machine takes does not count."""
        with open(os.memfd_create("output"), "a+b") as output:
            self._pace.begin()
            pid = self._controller.fork(message, output.fileno())
            allowed, lost_before = self._settings["seconds"], self._pace.lost
            end, ended, limit = time.monotonic() + allowed, os.pidfd_open(pid), None
            while not limit and not self._pace.wait(lambda seconds: select.select([ended], [], [], seconds)[0]):
                if (delay := self._pace.lost - lost_before) > _LONGEST_DELAY * allowed:
                    limit = "delay"
                else:
                    limit = "time" if time.monotonic() > end + delay else self._excess()
            os.kill(pid, signal.SIGKILL)
            status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
            os.close(ended)
            self._look_for_daemons()
            output.seek(max(0, os.fstat(output.fileno()).st_size - _OUTPUT_BYTES))
            return {
                "status": status,
                "limit": limit or self._excess(),
                "output": output.read().decode(errors="replace"),
            }

    def _look_for_daemons(self) -> None:
        """Note any daemon. Between requests, a host should have only its first process and forks about to end."""
        spaces = {_process_space(pid) for pid in self._running} - {None}
        for pid in filter(str.isdigit, os.listdir("/proc")):
            with contextlib.suppress(OSError), open(f"/proc/{pid}/comm", "rb") as file:
                self._had_daemons |= file.read() != b"init\n" and _process_space(pid) in spaces

    def _excess(self) -> str | None:
        pids, pages = [name for name in os.listdir("/proc") if name.isdigit()], 0
        if len(pids) > _PROCESSES:
            return "process"
        for pid in pids:
            with contextlib.suppress(OSError, ValueError), open(f"/proc/{pid}/statm") as file:
                _, resident, shared, *_ = map(int, file.read().split())
                pages += resident - shared
        return "memory" if pages * os.sysconf("SC_PAGE_SIZE") > self._settings["mebibytes"] << 20 else None


def _process_space(pid: int | str) -> str | None:
    try:
        return os.readlink(f"/proc/{pid}/ns/pid")
    except OSError:
        return None


def _ip(commands: list[str], join: Callable[[], None] = lambda: None) -> None:
    """Run Debian's `ip`, so that neither this machine nor another root needs one."""

    def prepare() -> None:
        join()
        os.chroot(TOOLS)

    subprocess.run(["/bin/ip", "-batch", "-"], input="\n".join(commands), text=True, check=True, preexec_fn=prepare)
