"""`refine ui`."""

import webbrowser
from contextlib import suppress

import click

from refine.cli.printing import echo, notice
from refine.core.errors import SystemFault


@click.command("ui")
@click.option("--port", type=click.IntRange(1, 65535), default=5000, show_default=True, help="On 127.0.0.1.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def command(port: int, no_browser: bool) -> None:
    """Open the runs of this directory in MLflow.

    \b
    Example:
      refine ui --port 5001
    """
    from refine.core.console import console
    from refine.core.redaction import redacted
    from refine.tracking.store import Store
    from refine.tracking.ui import serve_ui

    def show(address: str) -> None:
        echo(address)
        if not no_browser:
            webbrowser.open(address)

    store = Store.current()
    if store.uri.startswith(("http://", "https://")):
        show(redacted(store.uri))
        return
    with suppress(KeyboardInterrupt), console.status("Starting MLflow") as starting, serve_ui(store, port) as serving:
        address, server = serving
        starting.stop()
        show(address)
        notice("Press Ctrl-C to stop.")
        raise SystemFault(f"MLflow's server stopped with status {server.wait()}")
