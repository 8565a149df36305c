"""Whether a value is the key's. Spelling is free; a second candidate, or another unit, is not."""

import re
from datetime import UTC, datetime

from pydantic import JsonValue

from refine.domains.ops import files
from refine.domains.ops.key import Key
from refine.domains.ops.world import APPS

_UNITS = {
    "ms": r"ms|msec|milliseconds?",
    "percent": r"%|percent|per cent|pct",
    "GiB": r"gib|gi|gibibytes?",
    "requests per second": r"rps|(?:requests?|reqs?) ?(?:/|per) ?s(?:ec(?:ond)?)?",
    "minutes": r"m|mins?|minutes?",
    "extension": r"x|ext\.?|extension",
    "port": r"port|/?tcp",
}
_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_NUMERAL = r"[-+]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?:e[-+]?\d+)?"
_NOUNS = {"the", "team", "pod", "app", "namespace", "node", "operator", "service", "version", "metric"}
_PREFIX = re.compile(r"^(?:https?://|(?:pod|node)/|v(?=\d))")
_ASIDE = re.compile(r"(?<=\S) \(\d[\d.,]* ?[a-z%]+\)", re.IGNORECASE)
_NOTHING = re.compile(
    r"-|null|none|n/a|does not exist|not (?:found|available|installed|exposed)"
    r"|no (?:such \w+|data|answer|(?:sample|route|host|metric|operator|runbook)s?)(?: available| found| exists)?"
)


def is_right(key: Key, given: JsonValue) -> bool:
    if key.value is None or is_null(given):
        return key.value is None and is_null(given)
    if key.kind == "set":
        return set(names(given)) == set(names(key.value))
    given = alone(given)
    match key.kind:
        case "number":
            said, right = number(given, key.unit), number(key.value, key.unit)
            return said is not None and right is not None and abs(said - right) <= key.tolerance + 1e-9
        case "time":
            return moment(given) == moment(key.value)
        case "text":
            return [name.replace(" ", "") for name in names(given)] == names(key.value)  # As in "Load Balancer".
    if not isinstance(given, str) or file_names(given) != {key.value}:
        return False
    # Where the file is gone its name decides, so that a record can be judged again on any machine.
    return (data := files.data_of(str(key.value))) is None or files.name_for(key.kind, data) == key.value


def is_null(given: JsonValue) -> bool:
    given = alone(given)
    return given is None or (isinstance(given, str) and bool(_NOTHING.fullmatch(_plain(given))))


def alone(given: JsonValue) -> JsonValue:
    """Returns the only item of a list of one, and any other value as it is."""
    return given[0] if isinstance(given, list) and len(given) == 1 else given


def number(given: JsonValue, unit: str) -> float | None:
    # A count's unit is its noun, which may follow an adjective: "3 running pods".
    spelt = _UNITS.get(unit) or (rf"(?:[a-z]+ )?{re.escape(unit.removesuffix('s'))}s?" if unit else "")
    pattern = rf"(?:about|approximately|~|≈|(?:{spelt}) ?[=:]?)? ?({_NUMERAL}|{'|'.join(_WORDS)}) ?(?:{spelt})?"
    if not (found := re.fullmatch(pattern, _plain(str(given)))):
        return None
    return _WORDS.index(found[1]) if found[1] in _WORDS else float(found[1].replace(",", ""))


def numbers_in(text: str) -> list[float]:
    return [float(each) for each in re.findall(r"\d+(?:\.\d+)?(?:e[-+]?\d+)?", text)]


def moment(given: JsonValue) -> float | None:
    """Returns Unix seconds, given those or any ISO spelling. A time with no zone is in UTC."""
    text = re.sub(r" ?(?:UTC|GMT|Z)$", "Z", _plain(str(given)).upper())
    if re.fullmatch(r"\d{9,11}(?:\.\d+)?", text):
        return float(text)
    try:
        time = datetime.fromisoformat(text)
        return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


def names(given: JsonValue) -> list[str]:
    """Returns the names in a list, or in a text that lists them, each without such words as "team" or "namespace"."""
    texts = [_ASIDE.sub("", str(each)) for each in (given if isinstance(given, list) else [given])]
    items = [item for text in texts for item in re.split(r",(?: and )?|;|\n| and ", text)]
    words = ([_plain(word) for word in item.split()] for item in items)
    return [_bare(" ".join(word for word in each if word not in _NOUNS)) for each in words]


def _bare(name: str) -> str:
    """A namespace in front is dropped, unless the name is that of another namespace's app or pod."""
    namespace, _, rest = name.partition("/")
    homes = [home for home, apps in APPS.items() if rest.partition("-")[0] in apps]
    if rest and namespace in (homes or APPS):
        name = rest
    return _PREFIX.sub("", name).rstrip("/").removesuffix("-operator")


def file_names(given: JsonValue) -> set[str]:
    return set(files.NAME.findall(str(given)))


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).lstrip("\"'`*").rstrip("\"'`*.")
