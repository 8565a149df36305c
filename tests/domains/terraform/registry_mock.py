"""A registry on loopback, and one `refine fetch` against it. Run it only in a network namespace of its own.

Usage: registry_mock.py SITE ARGUMENT... A file named `download` holds the value of the X-Terraform-Get header.
"""

import functools
import socket
import subprocess
import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 8080


class Registry(SimpleHTTPRequestHandler):
    def do_GET(self):
        path = Path(self.translate_path(self.path))
        if path.name == "download" and path.is_file():
            self.send_response(204)
            self.send_header("X-Terraform-Get", path.read_text())
            self.end_headers()
        else:
            super().do_GET()

    def log_message(self, *_):
        with Path(self.directory, "requests.log").open("a") as log:
            print(self.path, self.headers.get("Authorization", ""), file=log)


if __name__ == "__main__":
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "this must have no network but loopback"
    server = ThreadingHTTPServer(("127.0.0.1", PORT), functools.partial(Registry, directory=sys.argv[1]))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    command = [Path(sys.executable).with_name("refine"), "fetch", "--registry", f"http://127.0.0.1:{PORT}"]
    sys.exit(subprocess.run([*command, *sys.argv[2:]], check=False).returncode)
