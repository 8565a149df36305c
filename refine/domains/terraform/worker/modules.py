"""The module registry protocol over a folder of NAMESPACE/NAME/SYSTEM/VERSION, so that no `source` needs editing."""

import io
import json
import os
import re
import tarfile
import threading
from collections.abc import Callable
from pathlib import Path

from werkzeug.serving import make_server
from werkzeug.wrappers import Request, Response

from refine.domains.terraform.program import Files, is_configuration

_PART = r"[\w][\w.+-]*"
_ROUTE = re.compile(rf"/_modules/({_PART}/{_PART}/{_PART})/(?:versions|({_PART})/(download|archive\.tar\.gz))")

Editor = Callable[[Files], Files]
"""Takes the configuration files of one folder, and gives those that it changes."""


class Registry:
    """Serves on loopback until the worker ends."""

    def __init__(self, folder: Path) -> None:
        self.editor: Editor | None = None
        application = Request.application(lambda request: answer_module_request(request, folder, self.editor))
        server = make_server("127.0.0.1", 0, application, threaded=True)
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 3600}, daemon=True).start()
        self.url = f"http://127.0.0.1:{server.port}/_modules/"


def answer_module_request(request: Request, folder: Path, editor: Editor | None = None) -> Response:
    route = _ROUTE.fullmatch(request.path)
    if not route or not (module := folder / route[1].lower() / (route[2] or "")).is_dir():
        return Response(status=404)
    if not route[2]:
        versions = [{"version": entry.name} for entry in sorted(module.iterdir()) if entry.is_dir()]
        return Response(json.dumps({"modules": [{"versions": versions}]}), mimetype="application/json")
    if route[3] == "download":
        return Response(status=204, headers={"X-Terraform-Get": "./archive.tar.gz"})
    return Response(_packed(module, editor))


def _packed(module: Path, editor: Editor | None) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as archive:
        for folder, _, names in sorted(os.walk(module)):
            paths = [path for name in sorted(names) if (path := Path(folder, name)).is_file() and not path.is_symlink()]
            configuration = {path.name: path.read_bytes() for path in paths if is_configuration(path.name)}
            edited = editor(configuration) if editor else {}
            for path in paths:
                content = edited.get(path.name) or path.read_bytes()
                entry = tarfile.TarInfo(path.relative_to(module).as_posix())
                entry.size, entry.mode = len(content), path.stat().st_mode & 0o777
                archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()
