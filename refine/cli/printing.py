"""How a command prints its result. The console is imported late, so that `--help` stays instant."""

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from rich.console import RenderableType


def echo(text: str, *, err: bool = False) -> None:
    from refine.core.console import printable

    click.echo(printable(text), err=err)


def echo_json(text: str) -> None:
    from refine.core.console import printable_json

    click.echo(printable_json(text))


def draw(renderable: "RenderableType") -> None:
    from refine.core.console import PlainConsole

    PlainConsole().print(renderable)
