"""The cluster, seen from the driver: a verifier like any other."""

import contextlib
import itertools
import os
import pickle
import shutil
import signal
import subprocess
import tempfile
import threading
from concurrent.futures import Future
from multiprocessing.connection import Pipe
from pathlib import Path

from refine.core.console import notice
from refine.core.errors import InputError, SystemFault
from refine.core.settings import VerifierSettings
from refine.core.task import Suite, Task
from refine.core.verdict import Verdict
from refine.runner.ray import launch
from refine.runner.ray.messages import Answer, Notice, Question, Ready, Start, Stopped, error_verdict, source_hash

# A run fixes its threads at the start, so it is offered more than there are workers: for nodes that join later.
_ROOM_TO_GROW, _LEAST_JOBS = 4, 64
_CLOSE_LIMIT = 20


class ClusterVerifier:
    def __init__(self, suite: Suite, settings: VerifierSettings, pins: dict[str, str]) -> None:
        """Waits until the nodes are ready. Only those whose verifier has `pins` are used."""
        launch.check(settings.ray_address)
        self.pins = pins
        self._lock, self._sending = threading.Lock(), threading.Lock()
        self._numbers = itertools.count()
        self._waiting: dict[int, Future[Verdict]] = {}
        self._stopped: Stopped | None = None
        self._ready: Future[int] = Future()
        self._folder = Path(tempfile.mkdtemp(prefix="refine-"))
        self._channel, theirs = Pipe()
        with theirs, (self._folder / "dispatcher.log").open("wb") as log:
            self._process = launch.launch(settings.ray_address, self._folder, theirs.fileno(), log)
        self._listener = threading.Thread(target=self._listen, name="refine-cluster", daemon=True)
        self._listener.start()
        try:
            setup = pickle.dumps((suite, settings, Path.cwd()))
            self._send(Start(settings.ray_address, self._folder, source_hash(), pins, settings.jobs, setup))
            self.jobs = max(_LEAST_JOBS, _ROOM_TO_GROW * self._ready.result())
        except BaseException:
            self.close()
            raise

    def verify(self, task: Task, reply: str) -> Verdict:
        verdict: Future[Verdict] = Future()
        with self._lock:
            if self._stopped:
                return error_verdict(self._stopped.reason)
            number = next(self._numbers)
            self._waiting[number] = verdict
        self._send(Question(number, pickle.dumps((task, reply))))
        return verdict.result()

    def _send(self, message: Start | Question | None) -> None:
        with self._sending, contextlib.suppress(OSError):  # If the dispatcher has ended, the listener says so.
            self._channel.send(message)

    def _listen(self) -> None:
        try:
            while True:
                match self._channel.recv():
                    case Answer(number, text):
                        verdict = Verdict.model_validate_json(text)
                        with self._lock:
                            if waiting := self._waiting.pop(number, None):
                                waiting.set_result(verdict)
                    case Notice(text):
                        notice(text)
                    case Ready(workers):
                        with self._lock:
                            if not self._stopped:
                                self._ready.set_result(workers)
                    case Stopped() as stopped:
                        self._stop(stopped)
        except (EOFError, OSError):
            pass
        finally:
            self._stop(Stopped("the connection to the Ray cluster was lost; check its head node"))

    def _stop(self, stopped: Stopped) -> None:
        with self._lock:
            if self._stopped:
                return
            self._stopped = stopped
            if not self._ready.done():
                self._ready.set_exception((InputError if stopped.is_input else SystemFault)(stopped.reason))
            while self._waiting:
                self._waiting.popitem()[1].set_result(error_verdict(stopped.reason))

    def close(self) -> None:
        self._stop(Stopped("the verifier was closed"))
        self._send(None)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_CLOSE_LIMIT)
        with contextlib.suppress(ProcessLookupError):  # Ray's agents linger if a private cluster has crashed.
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._listener.join(_CLOSE_LIMIT)
        with self._sending:
            self._channel.close()
        shutil.rmtree(self._folder, ignore_errors=True)
