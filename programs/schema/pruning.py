"""For a tiny model, which cannot choose among many arguments: keeps those that the request seems to speak of."""

import re
from collections.abc import Sequence
from dataclasses import replace

from refine.programs.schema import choices
from refine.programs.schema.fields import Choices, Field, Fields
from refine.programs.schema.outline import Resource
from refine.programs.schema.words import spoken, words

# Words of a name that say nothing of its subject, and that a request may well leave out.
_FILLER = frozenset(words("a an and as at by for from in is it no of on or per the to use with enable id arn"))
_FILLER |= frozenset(words("config configuration setting option specification attribute"))
_UNITS = frozenset(words("second minute hour day millis ms byte kb mb gb"))
_NAMING = re.compile(r"\b(named?|called|identifier)\b", re.IGNORECASE)

Path = tuple[str, ...]


def pruned(fields: Fields, request: str, resource: Resource, others: Sequence[Resource]) -> Fields:
    """All that remains is required, and held to the request's own values and the `others` where they are plain."""
    wanted = _spoken_of(fields, request, set(words(resource.type))) | _measured(fields, request)
    naming = (_naming_argument(fields, resource.type) or "",)
    if _NAMING.search(request):
        wanted.add(naming)

    def allowed(field: Field, path: Path) -> Choices:
        if path in wanted and field.type == "number":
            return choices.numbers(field.name, request)
        # Of several resources, the request may name only some.
        return choices.names(request) if path == naming and not others else choices.references(field, others)

    def only(offered: Fields, parent: Path) -> Fields:
        paths = {(*parent, field.name): field for field in offered}
        return tuple(
            replace(field, required=True, children=only(field.children, path), choices=allowed(field, path))
            for path, field in paths.items()
            if field.required or any(each[: len(path)] == path for each in wanted)
        )

    return only(fields, ())


def _spoken_of(fields: Fields, request: str, own: set[str]) -> set[Path]:
    """The best match for a word of the request uses it up, so `timeout` brings one argument and not three."""
    said, matches = spoken(request), []
    for path, field in _leaves(fields, ()):
        name, outer = set(words(field.name)), set(words(" ".join(path[:-1])))
        subject = name - _FILLER - _UNITS - own - {"name"}
        context = outer - _FILLER - own - subject
        heard = (subject | context) & said
        fit = len(subject & said) / len(subject) if subject else float(bool(heard) and field.type == "bool")
        # A nested argument must be named in full, or in part along with its block.
        enough = fit >= 0.5 if not outer or context & said else fit == 1 and (len(subject) > 1 or not context)
        if enough and heard:
            missed = len((subject | context) - said)
            rank = (len(heard) - missed / 2, not field.deprecated, -len(path), len(name & said) - len(name))
            matches.append((rank, path, heard, missed, field.type == "number"))
    wanted: set[Path] = set()
    used: set[str] = set()
    spare_numbers = len(choices.numbers("", request))
    for _, path, heard, missed, is_number in sorted(matches, reverse=True):
        # Half a match is not worth a number that a better match has taken.
        if len(heard - used) >= max(missed, 1) and not (missed and is_number and spare_numbers < 1):
            spare_numbers -= is_number
            wanted.add(path)
            used |= heard
    return wanted


def _measured(fields: Fields, request: str) -> set[Path]:
    """However it is worded, "30 days" is for the one argument that is measured in days, if there is just one."""
    units = _UNITS.intersection(words(" ".join(re.findall(r"\d[ -]?([A-Za-z]+)", request))))
    numbers = [field.name for field in fields if field.type == "number"]
    takers = ([name for name in numbers if unit in words(name)] for unit in units)
    return {(names[0],) for names in takers if len(names) == 1}


def _leaves(fields: Fields, parent: Path) -> list[tuple[Path, Field]]:
    # How long Terraform waits is never what a request means by a timeout, or by "create".
    offered = [field for field in fields if field.name != "timeouts" or not field.is_block]
    return [
        leaf
        for field in offered
        for leaf in (_leaves(field.children, (*parent, field.name)) or [((*parent, field.name), field)])
    ]


def _naming_argument(fields: Fields, kind: str) -> str | None:
    """`name`, or what the type has in its place: `bucket`, `function_name`, `cluster_identifier`."""
    names = {field.name for field in fields if field.type == "string"}
    parts = kind.split("_")[1:]
    nouns = ["_".join(parts[start:]) for start in range(len(parts))]
    forms = [f"{noun}{ending}" for ending in ("_name", "", "_identifier", "_id") for noun in nouns]
    return next((name for name in ("name", "identifier", *forms) if name in names), None)
