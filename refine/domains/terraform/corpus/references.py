"""Which type an argument points to, going by the names in the schema alone: `vpc_id` to `aws_vpc`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from refine.domains.terraform.schema import Argument, Body

_POINTER = re.compile(r"(.+?)_(id|arn|name|identifier)s?")
_DEPTH = 2
# In every service, these mean IAM's and S3's, which have the shortest names.
_SHARED_BY_ALL = ("role", "bucket")


class References:
    def __init__(self, types: Iterable[str]) -> None:
        self._by_ending: dict[str, list[str]] = defaultdict(list)
        for name in sorted(types, key=lambda name: (name.count("_"), len(name), name)):
            words = name.split("_")
            for start in range(1, len(words)):
                self._by_ending["_".join(words[start:])].append(name)

    def target(self, owner: str, name: str, argument: Argument) -> str | None:
        """The resource type whose id, ARN or name the argument `name` of the type `owner` takes."""
        if argument.type not in ("string", ["list", "string"], ["set", "string"]):
            return None
        pointer = _POINTER.fullmatch(name)
        words = (pointer[1] if pointer else name.removesuffix("s")).split("_")
        if pointer:  # The first words may be a qualifier, as in `execution_role_arn`.
            if owner in self._by_ending.get(pointer[1], ()):
                return None
            found = (self._named("_".join(words[start:]), owner) for start in range(len(words)))
            return next(filter(None, found), None)
        noun = "_".join(words)
        if argument.required or len(words) > 1:
            return self._named(noun, owner)
        return f"aws_{noun}" if name != noun and f"aws_{noun}" in self._by_ending.get(noun, ()) else None

    def _named(self, noun: str, owner: str) -> str | None:
        """The nearest type whose name ends so: the owner's parent, one of its service, or the only likely one."""
        found = [other for other in self._by_ending.get(noun, ()) if other != owner]
        service = "_".join(owner.split("_")[:2])
        if kin := [other for other in found if other.startswith(f"{service}_")]:
            return next((other for other in kin if owner.startswith(other)), kin[0])
        # A common noun, such as `policy`, ends dozens of names and so picks out none.
        is_clear = found and (found[0] == f"aws_{noun}" or len(found) <= 2 or noun in _SHARED_BY_ALL)
        return found[0] if is_clear else None

    def targets(self, owner: str, body: Body, depth: int = 0) -> Iterator[tuple[str, bool]]:
        """Each type that a body points to, and whether it must."""
        for name, argument in body.attributes.items():
            if argument.is_settable and (target := self.target(owner, name, argument)):
                yield target, argument.required
        for nested in body.block_types.values() if depth < _DEPTH else ():
            for target, required in self.targets(owner, nested.block, depth + 1):
                yield target, required and nested.min_items > 0
