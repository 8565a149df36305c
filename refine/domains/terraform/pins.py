"""Version pins: finding those that the toolchain does not meet."""

import operator
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from refine.core.values import Value
from refine.domains.terraform.entries import Entry, entries
from refine.domains.terraform.program import Files

CORE = "terraform"
LOCK_FILE = ".terraform.lock.hcl"

Versions = Mapping[str, Sequence[str]]
"""The versions at hand, of `CORE` and of each provider by its NAMESPACE/TYPE."""

# Terraform reads its own version's constraint more freely than a provider's.
_SIGN, _SUFFIX = r"(?a)\s*(~>|[<>!]=|[<>=]|)", r"(-[0-9A-Za-z.-]+)?(?:\+[0-9A-Za-z.-]+)?\s*"
_CORE_TERM = re.compile(_SIGN + r"\s*v?(\d{1,18}(?:\.\d{1,18})*)" + _SUFFIX)
_PROVIDER_TERM = re.compile(_SIGN + r" ?(\d{1,18}(?:\.\d{1,18}){0,2})" + _SUFFIX)
_WRAPPED = re.compile(r'(?:[(\s]|"\$\{)++"([^"\\$%\n]*+)"(?:[)\s]|\}")++|<<-?(\w++)\r?\n([^$%\n]*+)\n\s*+\2\s*+')
_COMPARE = {"!=": operator.ne, ">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}


class Pin(Value):
    """A well-formed constraint that no version at hand meets."""

    subject: str
    constraint: str
    judged_on: str

    def __str__(self) -> str:
        return f"{self.subject} {' '.join(self.constraint.split())} (judged on {self.judged_on})"

    @property
    def is_for_another_major(self) -> bool:
        major = _numbers(self.judged_on)[0]
        named = [_numbers(number) for number in re.findall(r"\d+(?:\.\d+)*", self.constraint)]
        near = [f"{major}.0.0", *(f"{major}.{each[1]}.{each[2] + step}" for each in named for step in (0, 1))]
        return not any(allows(self.constraint, version, self.subject) for version in near)


@dataclass(frozen=True)
class Unmet:
    file: str
    entry: Entry
    pin: Pin


def allows(constraint: str, version: str, subject: str) -> bool | None:
    """Say whether Terraform would take that version of `subject`. None if the constraint is malformed."""
    terms = [(_CORE_TERM if subject == CORE else _PROVIDER_TERM).fullmatch(term) for term in constraint.split(",")]
    if not all(terms):
        return None
    return all(_meets(_numbers(version), term, subject) for term in terms if term)


def unmet(module: Files, versions: Versions) -> Iterator[Unmet]:
    """Yield the unmet pins in the files of one module, within which a provider's local name holds."""
    found = [(name, entry) for name in module for entry in entries(name, module[name], ("terraform", "provider"))]
    required = [entry for _, entry in found if entry.path[:-1] == ("terraform", "required_providers")]
    sources = {entry.path[2]: source for entry in required if (source := entry.string_of("source"))}
    for name, entry in found:
        constraint = entry.text if re.fullmatch(r"[\d.]+", entry.text) else _constant(entry)
        match entry.path:
            case ("terraform", "required_version"):
                subject = CORE
            case ("terraform", "required_providers", local) | ("provider", local, "version"):
                subject = address(sources.get(local, local))
            case ("terraform", "required_providers", local, "version"):
                subject, constraint = address(sources.get(local, local)), _constant(entry)
            case _:
                continue
        if pin := _pin(subject, constraint, versions):
            yield Unmet(name, entry, pin)


def locked(lock_file: bytes, versions: Versions) -> Iterator[Pin]:
    """Yield the versions in a dependency lock file that are not at hand."""
    for entry in entries(LOCK_FILE, lock_file, ["provider"]):
        if entry.path[2:] == ("version",) and (pin := _pin(address(entry.path[1]), entry.string, versions)):
            yield pin


def address(source: str) -> str:
    """Return a provider's NAMESPACE/TYPE."""
    return "/".join(["hashicorp", *source.lower().split("/")][-2:])


def _constant(entry: Entry) -> str | None:
    """Return a constant string, which may stand in brackets, an interpolation or a heredoc."""
    wrapped = _WRAPPED.fullmatch(entry.text)
    return (wrapped[1] or wrapped[3]) if wrapped else entry.string


def _pin(subject: str, constraint: str | None, versions: Versions) -> Pin | None:
    at_hand = versions.get(subject)
    if not at_hand or not constraint or any(allows(constraint, each, subject) is not False for each in at_hand):
        return None
    return Pin(subject=subject, constraint=constraint, judged_on=max(at_hand, key=_numbers))


def _numbers(version: str) -> tuple[int, ...]:
    numbers = [int(number) for number in re.findall(r"\d{1,18}", re.split("[-+]", version)[0])]
    return (*numbers, *[0] * (4 - len(numbers)))


def _meets(version: tuple[int, ...], term: re.Match[str], subject: str) -> bool:
    sign, wanted = term[1], _numbers(term[2])
    # A prerelease comes just before its release.
    ours, theirs = (version, True), (wanted, not term[3])
    if sign != "~>":
        return bool(_COMPARE.get(sign, operator.eq)(ours, theirs))
    fixed = max(term[2].count("."), 0 if subject == CORE else 1)
    return ours >= theirs and version[:fixed] == wanted[:fixed] and not (term[3] and subject == CORE)
