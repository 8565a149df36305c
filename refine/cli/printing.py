"""How a command prints its result. The console is imported late, so that `--help` stays instant."""

import json
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from pydantic import BaseModel
    from rich.console import RenderableType


def echo(text: str, *, err: bool = False) -> None:
    from refine.core.console import printable

    click.echo(printable(text), err=err)


def echo_json(value: "BaseModel | dict[str, Any]", **options: Any) -> None:
    """Print a result as JSON. `options` are those of pydantic's `model_dump_json`."""
    from refine.core.console import printable_json

    text = json.dumps(value, indent=2) if isinstance(value, dict) else value.model_dump_json(indent=2, **options)
    click.echo(printable_json(text))


def notice(message: str) -> None:
    from refine.core import console

    console.notice(message)


def draw(renderable: "RenderableType") -> None:
    from refine.core.console import PlainConsole

    PlainConsole().print(renderable)
