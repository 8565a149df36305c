"""The process between the driver and Ray. Its actors, and a private cluster, end when it does."""

import contextlib
import os
import queue
import shutil
import socket
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection

import ray

from refine.runner.ray.fleet import Fleet
from refine.runner.ray.launch import host_and_port
from refine.runner.ray.messages import Ready, Start, Stopped, last_line

_JOIN_LIMIT = 90
_PATIENCE = 20
"""Seconds to wait for a node when there is none, and at the start for the others once one is ready."""
_END_LIMIT = 15


class Dispatcher:
    def __init__(self, channel: Connection) -> None:
        self._channel, self._telling = channel, threading.Lock()
        self._start: Start = channel.recv()
        self._events: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._fleet = Fleet(self._start, self._tell, self._events.put)
        self._joined = threading.Event()
        self._is_announced = False
        self._last_with_node = self._last_without_worker = 0.0

    def run(self) -> None:
        for work in (self._listen, self._watch):
            threading.Thread(target=work, daemon=True).start()
        try:
            self._join()
            self._last_with_node = self._last_without_worker = time.monotonic()
            self._joined.set()
            while event := self._events.get():
                event()
                self._fleet.dispatch()
            self._fleet.close()
        except Exception as error:
            place = f"at {self._start.address}" if self._start.address else "on this machine"
            self._tell(Stopped(f"cannot use the Ray cluster {place}: {last_line(error)}"))
        finally:
            ray.shutdown(wait_for_processes=True)
            shutil.rmtree(self._start.folder, ignore_errors=True)

    def _join(self) -> None:
        if address := self._start.address:
            # Ray would try a closed port for minutes.
            socket.create_connection(host_and_port(address), timeout=10).close()
            ray.init(address, log_to_driver=False)
            return
        ray.init(
            "local",
            include_dashboard=False,
            log_to_driver=False,
            num_gpus=0,
            resources={"TPU": 0},  # Ray asks Google's metadata service about any that it finds.
            object_store_memory=256 << 20,
            _node_ip_address="127.0.0.1",
            _temp_dir=str(self._start.folder),
        )

    def _tell(self, message: object) -> None:
        with self._telling, contextlib.suppress(OSError):  # If the driver has ended, the listener sees it.
            self._channel.send(message)

    def _listen(self) -> None:
        with contextlib.suppress(EOFError, OSError):
            while question := self._channel.recv():
                self._events.put(partial(self._fleet.backlog.add, question))
        self._events.put(None)
        # Ray may be waiting for a head that is gone. Its reaper process ends a private cluster after us.
        time.sleep(_END_LIMIT)
        shutil.rmtree(self._start.folder, ignore_errors=True)
        os._exit(1)

    def _watch(self) -> None:
        if not self._joined.wait(_JOIN_LIMIT):
            self._tell(Stopped(f"Ray did not answer at {self._start.address or 'its start'} within {_JOIN_LIMIT} s"))
            return
        try:
            while True:
                self._events.put(partial(self._survey, ray.nodes()))
                time.sleep(1 if self._is_announced else 0.2)
        except Exception as error:
            self._tell(Stopped(f"the Ray cluster's head node does not answer: {last_line(error)}"))

    def _survey(self, listed: list[dict[str, object]]) -> None:
        fleet, now = self._fleet, time.monotonic()
        fleet.survey(listed)
        if fleet.nodes:
            self._last_with_node = now
        elif fleet.refused and not self._is_announced:
            self._tell(Stopped("no node of the Ray cluster can be used", is_input=True))
        elif now - self._last_with_node > _PATIENCE:
            self._tell(Stopped(f"the Ray cluster has had no usable node for {_PATIENCE} s"))
        if not (ready := fleet.ready):
            self._last_without_worker = now
        elif not self._is_announced and (len(ready) == len(fleet.nodes) or now - self._last_without_worker > _PATIENCE):
            self._is_announced = True
            self._tell(Ready(sum(node.workers for node in ready)))


if __name__ == "__main__":
    # A private cluster's processes must not hold the channel open after us.
    os.set_inheritable(int(sys.argv[1]), False)
    Dispatcher(Connection(int(sys.argv[1]))).run()
