"""The body of a resource or block, in words."""

from collections.abc import Iterator

from pydantic import JsonValue

from refine.domains.terraform.schema import Argument, Body, NestedBlock
from refine.retrieval.passage import type_of


def listing(place: str, body: Body) -> str:
    arguments = {name: found for name, found in body.attributes.items() if name != "tags_all"}
    if "." not in type_of(place) and "id" in arguments and not arguments["id"].required:
        # The plugin SDK marks every resource's id as optional, though none can be set.
        arguments["id"] = arguments["id"].model_copy(update={"optional": place.startswith("data.")})
    blocks = body.block_types.items()
    groups = {
        "Required arguments (name = value)": [_argument(n, a) for n, a in arguments.items() if a.required],
        "Required blocks (name { ... })": [_block(n, b) for n, b in blocks if b.min_items],
        "Optional arguments (name = value)": [_argument(n, a) for n, a in arguments.items() if a.optional],
        "Optional blocks (name { ... })": [_block(n, b) for n, b in blocks if not b.min_items],
    }
    lines = [place + " (deprecated)" * body.deprecated]
    for title, members in groups.items():
        lines += [f"{title}:", *(f"  {member}" for member in members)] if members else []
    if exported := [name for name, found in arguments.items() if not found.is_settable]:
        lines.append(f"Read-only: {', '.join(exported)}")
    if inner := next((name for name in body.block_types if name != "timeouts"), None):
        lines.append(f"A block's own schema is under its path, such as {place}.{inner}")
    return "\n".join(lines)


def members(body: Body, path: str = "") -> Iterator[tuple[str, str]]:
    for name, argument in body.attributes.items():
        if argument.is_settable and not argument.deprecated and name not in ("id", "tags_all"):
            yield name, _argument(name, argument) + f" (in the block {path})" * bool(path)
    for name, nested in body.block_types.items():
        if not nested.block.deprecated and name != "timeouts":
            yield name, f"the block {_block(name, nested)}" + f" (in the block {path})" * bool(path)
            yield from () if path else members(nested.block, name)


def _argument(name: str, argument: Argument) -> str:
    return f"{name}: {type_text(argument.type)}{' (deprecated)' * argument.deprecated}"


def _block(name: str, nested: NestedBlock) -> str:
    body = nested.block
    needed = [inner for inner, found in body.attributes.items() if found.required]
    needed += [f"{inner} {{}}" for inner, found in body.block_types.items() if found.min_items]
    facts = {
        "at most one": nested.max_items == 1 or nested.nesting_mode == "single",
        f"needs {', '.join(needed)}": needed,
        "deprecated": body.deprecated,
    }
    said = "; ".join(fact for fact, holds in facts.items() if holds)
    return f"{name} ({said})" if said else name


def type_text(notation: JsonValue, depth: int = 2) -> str:
    match notation:
        case ["object", dict(fields)]:
            inner = (
                ", ".join(f"{name} = {type_text(field, depth - 1)}" for name, field in fields.items())
                if depth
                else "..."
            )
            return f"object({{{inner}}})"
        case [str(collection), element]:
            return f"{collection}({type_text(element, depth)})"
    return notation if isinstance(notation, str) else "object"
