"""A claim as a yes/no question. No model words it, so the question cannot drift from what the answer will prune."""

import re

from refine.core.claims import Claim

_INITIALS = re.compile(r"[^aeiouy]{2,4}|ac[lm]|ami|api|ebs|ec[2rs]|efs|eip|eks|[ae]lb|iam|ip|nat|url|waf(v2)?|id|arn")


def question_about(claim: Claim) -> str:
    """Types follow in brackets, for someone who knows them."""
    kind, types = _spoken(claim.type), claim.type
    if claim.axis == "resources":
        wish = _one(kind) if claim.least == 1 else f"at least {claim.least} {_many(kind)}"
        text = f"Do you want to use {wish}" if claim.type.startswith("data.") else f"Do you want {wish}"
    elif claim.axis == "topology":
        other, types = _spoken(claim.other), f"{claim.type}, {claim.other}"
        if claim.least == 1:
            text = f"Should {_one(kind)} be connected directly to {_one(other)}"
        else:
            text = f"Should there be at least {claim.least} direct connections between {_many(kind)} and {_many(other)}"
    else:
        setting, types = _words(claim.other), f"{claim.type}.{claim.other}"
        state = {"": "set at all", "true": "turned on", "false": "set to off"}.get(
            claim.value, f'set to "{claim.value}"'
        )
        text = f"Should {_one(kind)} have its {setting} {state}"
    return f"{text}? ({types})"


def _spoken(kind: str) -> str:
    words = _words(kind.removeprefix("data.").removeprefix("aws_"))
    return f"looked-up {words}" if kind.startswith("data.") else words


def _words(name: str) -> str:
    return " ".join(word.upper() if _INITIALS.fullmatch(word) else word for word in re.split(r"[._]", name))


def _one(noun: str) -> str:
    return f"{'an' if re.match(r'[aeio]|[AEFHILMORSX]|N(?!AT)', noun) else 'a'} {noun}"


def _many(noun: str) -> str:
    return re.sub(r"(?<=[^aeiou])y$", "ie", noun) + ("es" if noun.endswith(("s", "x", "ch")) else "s")
