"""The workers, seen from outside: started on demand, held to the time limit, and replaced when they die or swell."""

import contextlib
import os
import shutil
import signal
import tempfile
import threading
from multiprocessing.connection import Pipe

import psutil

from refine.core.errors import SystemFault
from refine.domains.terraform.launch import Launcher
from refine.domains.terraform.messages import REPLY, Build, Built, Command, Finished, Progress, Stopped
from refine.sandbox.jobs import WORKER_MEMORY

_WEIGH_EVERY = 25
_START_LIMIT = 300


class _Died(Exception):
    pass


class _Worker:
    def __init__(self, launcher: Launcher) -> None:
        self._time_limit = launcher.settings.time_limit
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed in `stop`)
        self._channel, theirs = Pipe()
        with theirs:
            self._process, self._setup = launcher.launch(theirs.fileno(), self._log)
        self._served = 0

    def ask(self, request: Build | Command) -> Built | Finished | Stopped:
        stage = None
        try:
            if not self._served:
                self._channel.send_bytes(self._setup.model_dump_json().encode())
            self._served += 1
            self._channel.send_bytes(request.model_dump_json().encode())
            while self._channel.poll(self._time_limit if stage else _START_LIMIT):
                reply = REPLY.validate_json(self._channel.recv_bytes())
                if not isinstance(reply, Progress):
                    return reply
                stage = reply.stage
        except (EOFError, OSError) as error:
            self._log.seek(0)
            said = self._log.read().decode(errors="replace").strip().splitlines()
            raise _Died(said[-1] if said else "it was killed") from error
        if stage is None:
            raise _Died(f"it did not start within {_START_LIMIT} s")
        return Stopped(stage=stage, limit="time")

    def is_swollen(self) -> bool:
        if self._served % _WEIGH_EVERY:
            return False
        try:
            top = psutil.Process(self._process.pid)
            sizes = [process.memory_info() for process in (top, *top.children(recursive=True))]
        except psutil.Error:
            return False
        return sum(size.rss - getattr(size, "shared", 0) for size in sizes) > WORKER_MEMORY

    def kill(self) -> None:
        """End its processes, and wait until they are gone. Any thread may call it."""
        with contextlib.suppress(psutil.Error, ProcessLookupError, PermissionError):
            if self._process.returncode is None:
                family = psutil.Process(self._process.pid).children(recursive=True)
                os.killpg(self._process.pid, signal.SIGKILL)
                _await_end(family)
        self._process.wait()
        if not self._setup.bubblewrap:
            shutil.rmtree(self._setup.root, ignore_errors=True)

    def stop(self) -> None:
        self.kill()
        self._channel.close()
        self._log.close()


def _await_end(processes: list[psutil.Process]) -> None:
    """Wait for killed processes that are not our children. One that nobody has reaped yet has ended too."""
    for _ in range(200):
        processes = [process for process in processes if _is_alive(process)]
        if not processes:
            return
        psutil.wait_procs(processes, timeout=0.025)


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


class Pool:
    def __init__(self, launcher: Launcher, jobs: int) -> None:
        self._launcher = launcher
        self._turns = threading.Semaphore(jobs)
        self._lock = threading.Lock()
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()
        self._closed = False

    def ask(self, request: Build | Command) -> Built | Finished | Stopped:
        """If the worker, or its provider, relay or emulator dies, a new one redoes the work: the last time on stock,
        where a provider that the program itself brings down is a diagnostic like any other."""
        last = request.model_copy(update={"engine": "stock"}) if isinstance(request, Build) else request
        with self._turns:
            for attempt in (request, request, last):
                try:
                    return self._ask_once(attempt)
                except _Died as death:
                    cause = death
        raise SystemFault(f"a verifier worker died three times: {cause}")

    def _ask_once(self, request: Build | Command) -> Built | Finished | Stopped:
        with self._lock:
            if self._closed:
                raise SystemFault("the verifier was closed")
            worker = self._idle.pop() if self._idle else _Worker(self._launcher)
            self._busy.add(worker)
        fit = False
        try:
            reply = worker.ask(request)
            fit = not isinstance(reply, Stopped) and not worker.is_swollen()
            return reply
        finally:
            with self._lock:
                self._busy.remove(worker)
                if fit := fit and not self._closed:
                    self._idle.append(worker)
            if not fit:
                worker.stop()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            idle, busy, self._idle = self._idle, list(self._busy), []
        for worker in busy:
            worker.kill()
        for worker in idle:
            worker.stop()
