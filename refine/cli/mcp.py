"""`refine mcp`."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from refine.cli.options import cluster_options, domain_option, verifier_options

if TYPE_CHECKING:
    from refine.core.settings import VerifierSettings


@click.command("mcp")
@domain_option()
@click.option("--corpus", multiple=True, metavar="DIR", help="Documentation to search, beside the built-in schemas.")
@click.option("--port", type=click.IntRange(0, 65535), help="Serve HTTP on this loopback port; 0 takes a free one.")
@cluster_options
@verifier_options
def command(
    domain: str | None, corpus: tuple[str, ...], port: int | None, verifier: "VerifierSettings", **cluster: Any
) -> None:
    """Serve search, schemas, examples and the verifier to a coding agent.

    With --domain ops, it serves the tools that read a cluster instead.
    It speaks the Model Context Protocol on standard input and output, unless --port is given.

    \b
    Example:
      refine mcp --corpus docs/ --policies policies/
    """
    from refine.api.mcp import serve
    from refine.core.domains import default_domain
    from refine.domains.ops.own_cluster import Cluster

    with suppress(KeyboardInterrupt):
        serve(corpus, verifier, port, domain or default_domain().name, Cluster(**cluster))
