"""Tells a model's reasoning from its reply. Every reader of a model's text relies on this one file for that."""

import re
from collections.abc import Iterator

# The marks that open and close reasoning. The first pair that fits a mark decides.
_PAIRS = (
    *((f"<{tag}>", f"</{tag}>") for tag in ("think", "thinking", "reasoning", "thought", "seed:think")),
    (r"\[THINK\]", r"\[/THINK\]"),  # Magistral
    ("◁think▷", "◁/think▷"),  # Kimi
    (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),  # Command
    (r"<\|channel>thought", r"<channel\|>"),  # Gemma
    (r"\AHere are my reasoning steps:(?=(?s:.*)\[BEGIN FINAL)", r"\[BEGIN FINAL RESPONSE\]"),  # Apriel
    # In gpt-oss's format, all but the final channel is reasoning. Some servers strip the special tokens.
    (r"<\|channel\|>(?:analysis|commentary)", r"<\|channel\|>final(?:[^\n]{0,60}?<\|message\|>)?"),
    (r"\A\s*+(?:assistant)?analysis(?=[A-Z]|[^\x00-\x7f])", r"assistantfinal(?: ?json(?=[{\[]))?"),
)
_MARK = "|".join(mark for pair in _PAIRS for mark in pair)
# Granite's marks are plain words, so they count only together.
_IN_WORDS = re.compile(r"\s*+Here(?: is|'s) my thought process:.*?Here(?: is|'s) my response:", re.DOTALL)
_TOKENS = r"<\|(?:end|return|call|START_RESPONSE|END_RESPONSE)\|>|<\|start\|>assistant|\[END FINAL RESPONSE\]"
_TOKEN = re.compile(_TOKENS)
_WRAPPED = re.compile(r"\s*+<(answer|response)>(.*)</\1>\s*+", re.DOTALL)
_MONOLOGUE = re.compile(
    r"\s*+(?:(?:Okay|Ok|Alright|Hmm|First|So)\b[^\n`]{0,80}?)?"
    r"\b(?:(?:I|We) need to|[Tt]he user (?:wants|asks|is asking|needs|has asked))\b"
)

_QUOTED = r"""(?<![\w\\])"(?:[^"\\\n]|\\.)*+"(?!\w)|(?<!\w)'[^'\n]*+'(?!\w)|`[^`\n]++`(?!`)"""
_CODE = "|".join(
    (
        r"(?P<fence>`{3,}+|~{3,}+)",
        r"<<-?(?P<heredoc>[A-Za-z_]\w*+)(?=\r?\n)",
        r"^(?P<margin> *+)(?:- )?[\w.]++: [|>][-+\d]{0,2}\r?(?:\n(?:(?P=margin) .*+|\r?$))++",  # A block scalar.
        r"^ ++(?:- )?[a-z_.]++: [^`\n]*+",  # A value in YAML.
        r"(?<!\S)(?:#|//) [^`\n]*+|(?<!\S)/\*(?:(?!/\*|\*/)(?s:.))*+\*/",  # A comment.
        _QUOTED,
    )
)


class Prose:
    """Finds a pattern in a text, passing over fences, heredocs, strings and comments."""

    def __init__(self, text: str, pattern: str) -> None:
        self._text = text
        self._tokens = re.compile(f"(?P<wanted>{pattern})|{_CODE}", re.MULTILINE)
        self._last_seen = {line[1]: line.start() for line in re.finditer(r"(?m)^[ \t]*+(\w++)\r?$", text)}

    def search(self, at: int = 0) -> re.Match[str] | None:
        text = self._text
        while (token := self._tokens.search(text, at)) and token["wanted"] is None:
            at = token.end()
            if marks := (token["fence"] or "")[:4]:
                # A fence that is never closed hides nothing: models leave drafts unfinished.
                end = re.compile(rf"{marks}+(?=(\w+\r?\n)?)").search(text, at)
                at = end.end() if end and end[1] in (None, "assistantfinal\n") else at
            elif self._last_seen.get(token["heredoc"], 0) > at:
                end = re.compile(rf"(?m)^[ \t]*+{token['heredoc']}\r?$").search(text, at)
                at = end.end() if end else at
        return token

    def __iter__(self) -> Iterator[re.Match[str]]:
        at = 0
        while found := self.search(at):
            yield found
            at = found.end()


def without_reasoning(reply: str) -> str:
    """Return the reply without the reasoning before, inside or after it. Reasoning that never ends takes all the rest.

    A reply that holds no reasoning comes back unchanged.
    """
    text = reply.removeprefix("\ufeff")
    at = words.end() if (words := _IN_WORDS.match(text)) else 0
    if not (at or re.search(f"{_MARK}|{_TOKENS}", text)):
        return reply
    prose, kept, start, mentioned = Prose(text, f"{_MARK}|{_TOKENS}"), list[str](), at, ""
    while mark := prose.search(at):
        at, before = mark.end(), text[max(start, mark.start() - 20) : mark.start()]
        opened = next((end for opening, end in _PAIRS if re.compile(opening).match(text, mark.start())), None)
        in_sentence = bool(re.search(r"[^\s.!?`}>\]] +\Z|\(\Z", before))
        if _TOKEN.fullmatch(mark[0]):
            kept.append(text[start : mark.start()])
        elif opened and in_sentence:
            mentioned = opened  # As in "put it between <think> and </think>".
            continue
        elif opened:
            kept.append(text[start : mark.start()])
            at = _end_of_reasoning(text, at, opened)
        elif (mentioned and re.fullmatch(mentioned, mark[0])) or (in_sentence and _goes_on(text, at)):
            mentioned = ""
            continue
        elif start and not re.compile(r"\s*+\S").match(text, at):
            kept.append(text[start : mark.start()])  # A stray mark after the answer.
        else:
            kept.clear()  # The chat template opened the reasoning, in the prompt.
        start = at
    if not start:
        return reply
    answer = "\n".join(part for part in [*kept, text[start:]] if part.strip())
    answer = wrapped[2] if (wrapped := _WRAPPED.fullmatch(answer)) else answer
    return re.sub(r"\A(?:\s*\n|[ \t]+)", "", answer).rstrip()


def starts_in_reasoning(reply: str) -> bool:
    """Tell whether the reply closes reasoning that it did not open, which shows that its chat template opens it."""
    mark = Prose(reply, _MARK).search() if "</think>" in reply else None
    return bool(mark and mark[0] == "</think>" and without_reasoning(reply) != reply)


def is_monologue(reply: str) -> bool:
    """Tell whether the reply begins as reasoning models talk to themselves."""
    return bool(_MONOLOGUE.match(reply))


def _end_of_reasoning(text: str, at: int, closing: str) -> int:
    """Return the position after the first unquoted closing mark. Fences hide none, as a draft's may be left open."""
    tokens = re.compile(f"(?P<end>{closing})|{_QUOTED}").finditer(text, at)
    return next((token.end() for token in tokens if token["end"]), len(text))


def _goes_on(text: str, at: int) -> bool:
    return bool(re.compile(r" [a-z]|[.,;)]").match(text, at))
