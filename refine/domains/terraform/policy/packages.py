"""Which package a Rego module is, and what it refers to under `data`. Read from the text, so in either dialect."""

import functools
import json
import re
from collections.abc import Collection, Iterable, Mapping

DataPath = tuple[str, ...]

_STRING = r'"(?:[^"\\\n]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
_STEPS = rf"(?:\.\w+|\[{_STRING}\])*"
_DATA = re.compile(rf"(?<![\w.])data\b{_STEPS}")
_TEMPLATE = r'\$"(?:[^"\\\n{]|\\.|\{[^}\n]*\})*"|\$`[^`]*`'
# Comments and strings are matched only so that nothing inside them is. A template string does hold code.
_TOKENS = re.compile(
    rf"#.*|`[^`]*`|{_STRING}|\bpackage\s+(?P<package>\w+{_STEPS})|(?P<code>{_TEMPLATE}|{_DATA.pattern})"
)


@functools.lru_cache(maxsize=256)  # A suite's libraries are part of every policy.
def package_of(module: str) -> DataPath:
    """Return a module's package. It is empty if it declares none, which OPA will then say."""
    return next((_path(token["package"]) for token in _TOKENS.finditer(module) if token["package"]), ())


@functools.lru_cache(maxsize=256)
def references(module: str) -> frozenset[DataPath]:
    """Return each reference as far as it is spelt out: `data.teams[name].owner` gives `("teams",)`."""
    written = (text for token in _TOKENS.finditer(module) for text in _DATA.findall(token["code"] or ""))
    return frozenset(_path(text)[1:] for text in written)


def is_within(path: DataPath, parent: DataPath) -> bool:
    return path[: len(parent)] == parent


def reaches(paths: Iterable[DataPath], *places: DataPath) -> bool:
    """Say whether one of these references can lead into one of the places."""
    return any(is_within(place, path) or is_within(path, place) for path in paths for place in places)


def data_wanted(modules: Collection[str], query: str | None = None) -> set[DataPath]:
    """Return the references that documents may have to serve: all but those that name a rule of these modules."""
    rules = {(*package_of(text), name) for text in modules for name in _heads(text)}
    paths = {path for text in (*modules, query or "") for path in references(text)}
    return {path for path in paths if not any(path[:end] in rules for end in range(len(path) + 1))}


@functools.lru_cache(maxsize=256)
def _heads(module: str) -> frozenset[str]:
    return frozenset(re.findall(r"(?m)^(?:default\s+)?(\w+)", module))


def code_of(module: str) -> str:
    """Return the module without its comments."""
    return _TOKENS.sub(lambda token: "" if token[0].startswith("#") else token[0], module)


def with_package(module: str, statement: str) -> str:
    """Return the module with this statement in place of its `package` line."""
    return _TOKENS.sub(lambda token: statement if token["package"] else token[0], module)


def moved(module: str, parent: str, packages: Collection[DataPath]) -> str:
    """Return the module, and its references into these packages, as they read once the packages lie below `parent`."""

    def move(token: re.Match[str]) -> str:
        if token["package"]:
            return f"package {parent}.{token['package']}"
        if token[0].startswith("data") and reaches(references(token[0]), *packages):
            return f"data.{parent}{token[0].removeprefix('data')}"
        return token[0]

    return _TOKENS.sub(move, module)


def needed_by(chosen: Iterable[str], modules: Mapping[str, str]) -> set[str]:
    """Return the names of those modules, and of all that they use."""
    packages = {name: package_of(text) for name, text in modules.items()}
    reached, fresh = set[str](), set(chosen)
    while fresh:
        reached |= fresh
        paths = {path for name in fresh for path in references(modules[name])}
        fresh = {name for name, package in packages.items() if reaches(paths, package)} - reached
    return reached


def _path(text: str) -> DataPath:
    return tuple(
        json.loads(step, strict=False) if step.startswith('"') else step for step in re.findall(rf"{_STRING}|\w+", text)
    )
