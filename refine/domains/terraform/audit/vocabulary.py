"""Whether a prompt states a value, when people and the provider have different words for it.

A name must be spelt out. A keyword of the provider's needs only one of its words, or an everyday word for it."""

import re

from refine.domains.terraform.audit.requests import Wording, stems, words

# Each line is one idea: the provider's words, then a colon and the everyday ones.
_GLOSSARY = """
enabled enable active on true: on enable activate turn switch allow with
disabled disable inactive suspended off false none: off disable no not without never pause suspend
s string: string text
n number: number numeric integer
b binary: binary bytes
pay: demand serverless
forecasted: predict expect project
actual: real spent
greater: more above over exceed least higher
less: fewer below under most lower
breaching: healthy unhealthy
put write upload send publish: write store deliver send upload save publish record
get read describe list: read fetch download retrieve check see view access
invoke: call trigger run
expire delete: remove delete expire discard clean
untagged: tag
ingress: inbound incoming
egress: outbound outgoing
tcp: port http https ssh
postgres: postgresql
percentage: percent
cost: spend money dollars budget
usd: dollars
s3: bucket
aaaa: ipv6
spread: rack apart separate distinct
"""
_EVERYDAY = [
    (set(stems(ours)), set(stems(theirs)))
    for ours, _, theirs in (line.partition(":") for line in _GLOSSARY.strip().splitlines())
]
_EVERYONE = "internet anywhere anyone everyone everywhere public publicly world all any open"
_MEANINGS = {
    "0.0.0.0/0": _EVERYONE,
    "::/0": _EVERYONE,
    "-1": "all any every unlimited",
    "0": "all any every no none never zero disable unlimited",
    "65535": "all any every",
    "22": "ssh",
    "53": "dns",
    "80": "http web",
    "443": "https tls ssl",
    "1433": "mssql sqlserver",
    "2049": "nfs efs",
    "3306": "mysql mariadb",
    "3389": "rdp",
    "5432": "postgres postgresql",
    "6379": "redis valkey",
    "11211": "memcached",
}
# The grammar of IAM, and a service's own name in it: whoever asks for a role or a permission asks for these.
_IAM_GRAMMAR = re.compile(r"Allow|Service|AWS|2012-10-17|sts:AssumeRole|[a-z0-9.-]+\.amazonaws\.com")
_FREE_TEXT = re.compile(r"(?i)(?:^|_)(?:name|names|id|identifier|bucket|description|comment|username|password)$")
_FILLER = set(stems("aws amazon arn a an the and or to of in by per for x"))


def is_number(value: str) -> bool:
    return bool(re.fullmatch(r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?", value))


def is_stated(value: str, argument: str, wording: Wording) -> bool:
    if wording.stems.intersection(stems(_MEANINGS.get(value, ""))) or _IAM_GRAMMAR.fullmatch(value):
        return True
    if is_number(value):
        return wording.counts(float(value))
    if wording.spells(value):
        return True
    if value.startswith("arn:"):
        name = re.split(r"[:/]", value.rstrip("/*"))[-1]
        return wording.spells(name) or set(stems(name)) - _FILLER <= wording.stems
    if schedule := re.fullmatch(r"(?:rate|cron)\((.*)\)", value):
        return all(wording.counts(float(n)) for n in re.findall(r"[1-9]\d*", schedule[1])) and _has_schedule(wording)
    if _FREE_TEXT.search(argument):
        return False
    if re.fullmatch(r"[a-z]+[.:-]", value):  # How every value of its kind begins: `db.`, `arn:`, `ami-`.
        return True
    # The service in `s3:GetObject` says nothing about the action.
    own = set(stems(re.sub(r"^\w+:(?=[A-Z])", "", value)))
    parts = own - _FILLER or own
    if any(part.isdigit() for part in parts):  # A size, a version or an address: near is not enough.
        return not re.fullmatch(r"[\d./:]+", value) and all(_has_part(part, wording) for part in words(value))
    everyday = {word for ours, theirs in _EVERYDAY if ours & parts for word in theirs}
    return bool(wording.stems & (parts | everyday))


def _has_part(part: str, wording: Wording) -> bool:
    return part in _FILLER or wording.spells(part)


def _has_schedule(wording: Wording) -> bool:
    return bool(wording.stems.intersection(stems("every each daily hourly nightly weekly monthly midnight")))
