"""The keeper. It ends when its socket closes, and the kernel then ends every host."""

import glob
import os
import select
import signal
import socket
import sys
from functools import partial

from . import controller, linux, view, wire, zygote
from .scene import Scene


def main() -> None:
    channel = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    linux.unshare(linux.USERS)
    wire.send(channel, {})  # Only a process outside can map its users.
    settings = wire.receive(channel)
    linux.unshare(linux.MOUNTS | linux.PROCESSES | linux.NETWORK | linux.NAME | linux.IPC)
    if not (keeper := os.fork()):
        zygote.live(_keep, channel, settings)
    ending = select.poll()
    ending.register(channel, select.POLLRDHUP)
    ending.register(os.pidfd_open(keeper), select.POLLIN)
    ending.poll()
    os.kill(keeper, signal.SIGKILL)
    os.wait()


def _keep(channel: socket.socket, settings: wire.Message) -> None:
    shown = {path: os.open(path, os.O_PATH) for path in settings["shown"] if os.path.exists(path)}
    tars = [os.open(path, os.O_RDONLY) for path in settings["roots"]]
    os.setgroups([])
    os.setresgid(0, 0, 0)
    os.setresuid(0, 0, 0)
    os.umask(0o022)
    socket.sethostname("controller")
    view.build(shown, settings["emptied"])
    command = [sys.executable, "-S", "-P", "-m", "worker.controller"]
    control, roots = zygote.Zygote(command, {**os.environ, **settings["environment"]}, None), []
    for number, tar in enumerate(tars):
        view.unpack(tar, root := f"/roots/{number}", settings["ansible"])
        environment = {"PYTHONPATH": view.LIBRARY, "LANG": "C.UTF-8"}
        roots.append(
            zygote.Zygote(["/usr/bin/python3", "-B", "-m", "worker.host"], environment, partial(view.enter, root))
        )
    for each in (control, *roots):
        each.await_imports()
    scene = Scene(
        {name: (address, roots[root]) for name, (address, root) in settings["hosts"].items()}, control, settings
    )
    scene.clear()
    wire.send(channel, {})
    while True:
        request = wire.receive(channel)
        if "clear" in request:
            _clear(scene, settings["ansible"])
            wire.send(channel, {})
        elif "conditions" in request:
            wire.send(channel, scene.conditions())
        elif "arguments" in request:
            wire.send(channel, scene.control(request))
        else:
            if "files" in request:
                scene.start(request["files"])
            wire.send(channel, scene.shell(request["scripts"]))


def _clear(scene: Scene, ansible: str) -> None:
    """Clear the hosts, and rebuild the last attempt's module payloads for later ones, since making them is slow."""
    made = glob.glob(f"{wire.WORK}/home/.ansible/tmp/*/ansiballz_cache/ansible.modules.*")
    new = {os.path.basename(path) for path in made} - set(os.listdir(controller.PAYLOADS))
    names = {name.split(".")[2].partition("-")[0] for name in new}
    scene.clear()
    if modules := [name for name in names if os.path.isfile(f"{ansible}/modules/{name}.py")]:
        scene.control({"build": modules})
        scene.clear()


main()
