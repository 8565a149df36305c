"""For a tiny model, which miscopies values and invents ids: the values that an argument may take."""

import re
from collections.abc import Sequence

from text_to_num import alpha2digit

from refine.programs.schema.fields import Choices, Field
from refine.programs.schema.outline import Resource

_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800}
# Not the digits of `gp3`, `us-east-1` or `10.0.0.0/16`.
_NUMBER = re.compile(r"(?<![\w./:-])(-?[0-9]{1,15}(?:,[0-9]{3})*(?:\.[0-9]+)?)(?![0-9/:]|[.-][0-9])[ -]?([a-z]*)")
_NAME = re.compile(r"""\b(?:named|called) +(?:"([^"\n]+)"|`([^`\n]+)`|'([^'\n]+)'|([^\s,;]*[^\s,;.:)]))""")


def numbers(argument: str, request: str) -> Choices:
    """Those that the request states. A duration is converted to the unit in the argument's name."""
    unit = next((seconds for name, seconds in _SECONDS.items() if name in argument), None)
    stated = []
    for digits, after in _NUMBER.findall(alpha2digit(request, "en", 0).lower()):
        number = float(digits.replace(",", ""))
        if unit and (given := _SECONDS.get(after.removesuffix("s"))):
            number = number * given / unit
        stated.append(int(number) if number.is_integer() else number)
    return tuple(dict.fromkeys(stated))


def names(request: str) -> Choices:
    return tuple(dict.fromkeys(map("".join, _NAME.findall(request))))


def references(field: Field, others: Sequence[Resource]) -> Choices:
    """`vpc_id` can only be the id of one of the program's VPCs, if it has any."""
    if field.type not in ("string", ["list", "string"], ["set", "string"]):
        return ()
    noun = re.sub(r"_(id|arn)s?$", "", field.name)
    attribute = "arn" if field.name.endswith(("_arn", "_arns")) else "id"
    return tuple(f"${{{other.address}.{attribute}}}" for other in others if other.type.endswith(f"_{noun}"))
