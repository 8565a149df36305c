"""The first stage: find the program in a model's reply. Code is chosen and placed, and never edited."""

import posixpath
import re
from dataclasses import dataclass

from refine.verifiers.fences import Fence, fences, without_reasoning
from refine.verifiers.terraform import program
from refine.verifiers.terraform.hcl import outline

_TAGS = {"hcl", "hcl2", "terraform", "tf", "tofu", "opentofu", "tfvars", "terraform-hcl"}
_KINDS = "resource|data|ephemeral|module|provider|variable|output|check|locals|terraform|import|moved|removed"
_BLOCK = re.compile(rf'^[ \t]*({_KINDS})((?:[ \t]+(?:"[^"\n]*"|[\w-]+)){{0,2}})[ \t]*\{{', re.MULTILINE)
_JSON_BLOCK = re.compile(r'\s*\{\s*"(?:resource|data|module|provider|variable|terraform|locals)"\s*:\s*[{\[]')
_ALIAS = re.compile(r'[^}]{0,500}?\balias\s*=\s*"([^"\n]*)"')
_NAME = r"(?:\./)?((?:[\w-]+/)*[\w-]+(?:\.[\w-]+)*\.(?:tf|tfvars|json|py|js|mjs|sh|html|css|ya?ml|tpl|tftpl|txt|sql))"
_NAME_IN_PROSE = re.compile(rf"(?<![\w./-]){_NAME}(?![\w/-])")
_NAME_IN_COMMENT = re.compile(rf"\s*(?:#|//)[ \t=-]*(?:file(?:name)?:[ \t]*)?{_NAME}[ \t=-]*\n", re.IGNORECASE)


@dataclass(frozen=True)
class _Piece:
    name: str | None
    """The file that the reply puts it in, if it says."""
    text: str

    @property
    def file(self) -> str:
        return self.name or ("main.tf.json" if _JSON_BLOCK.match(self.text) else program.MAIN)

    @property
    def declares(self) -> frozenset[str]:
        """The blocks that a module may hold only once."""
        return frozenset(
            " ".join([block[1], *block[2].replace('"', " ").split(), _alias(block)])
            for block in _BLOCK.finditer(self.text)
            if block[2]
        )


def read_reply(reply: str) -> tuple[dict[str, str], str | None]:
    """The program's files, and which fences were taken where there was a choice."""
    return extract(reply), None


def extract(reply: str) -> dict[str, str]:
    """The program's files by relative path; empty if the reply holds no HCL block."""
    if program.MARKER.match(reply):  # Files that are already laid out, so there is nothing to choose.
        laid_out = program.from_text(reply)
        return laid_out if any(_is_code(_Piece(name, text)) for name, text in laid_out.items()) else {}
    text = without_reasoning(reply)
    found = [] if _is_bare_code(text) else list(fences(text))
    pieces = [piece for fence in found for piece in _pieces(fence)]
    if not any(_is_code(piece) for piece in pieces):
        pieces = _unfenced(text)
    parts: dict[str, list[str]] = {}
    for piece in _without_repeats(pieces):
        parts.setdefault(piece.file, []).append(piece.text.strip("\n").rstrip() + "\n")
    files = {
        name: "\n".join(texts) if name.endswith((".tf", ".tfvars")) else texts[-1] for name, texts in parts.items()
    }
    # A reply may put its whole program under one folder name.
    root = posixpath.commonpath([posixpath.dirname(name) for name in files if program.is_configuration(name)] or [""])
    files = {name.removeprefix(f"{root}/"): content for name, content in files.items()}
    folders = {name[: slash.start()] for name in files for slash in re.finditer("/", name)}
    return {name: files[name] for name in files if name not in folders} if any(map(_is_code, pieces)) else {}


def _is_code(piece: _Piece) -> bool:
    return program.is_configuration(piece.file) and bool(_BLOCK.search(piece.text) or _JSON_BLOCK.match(piece.text))


def _is_bare_code(text: str) -> bool:
    """Whether the reply is a file, in which fence marks can only be part of a string or comment."""
    if program.MARKER.match(text) or _JSON_BLOCK.match(text):
        return True
    first = _BLOCK.search(text)
    return bool(first and "```" not in text[: first.start()] and outline(text.encode()).complete)


def _pieces(fence: Fence) -> list[_Piece]:
    if program.MARKER.search(fence.body):
        return [_Piece(name, text) for name, text in program.from_text(fence.body).items()]
    unnamed = _Piece(None, fence.body)
    is_hcl = _is_code(unnamed) and not re.search(r"^[ \t]*(?:\$ |cat .*<<)", fence.body[:200], re.MULTILINE)
    comment = _NAME_IN_COMMENT.match(fence.body[:300])
    names = (
        _NAME_IN_PROSE.findall(fence.info[:300])
        or ([comment[1]] if comment else [])
        or _NAME_IN_PROSE.findall(fence.heading[-300:])
    )
    name = names[0] if len(set(names)) == 1 and program.is_plain_path(names[0]) else None
    if is_hcl:
        fits = name and name.endswith(".tf.json" if _JSON_BLOCK.match(fence.body) else ".tf")
        return [_Piece(name if fits else None, fence.body)]
    is_shell = fence.tag in ("sh", "bash", "shell", "console")
    if name and not program.is_configuration(name) and (name.endswith(".sh") or not is_shell):
        return [_Piece(name, fence.body)] if name.endswith(".tfvars") or fence.tag not in _TAGS else []
    return []


def _unfenced(text: str) -> list[_Piece]:
    """Code with no fence: all of a file, or from the first block to the last brace of a reply with prose around."""
    if _is_bare_code(text):
        return [_Piece(None if name == program.MAIN else name, part) for name, part in program.from_text(text).items()]
    if not (first := _BLOCK.search(text)):
        return []
    only_comments = all(re.match(r"\s*(#|//|$)", line) for line in text[: first.start()].split("\n"))
    code = text[0 if only_comments else first.start() :].split("\n```")[0]
    end = code.rfind("\n}") + 2 if "\n}" in code else code.rfind("}") + 1
    unfinished = not end or _BLOCK.search(code, end)
    return [_Piece(None, code if unfinished else code[:end])]


def _alias(block: re.Match[str]) -> str:
    alias = _ALIAS.match(block.string, block.end()) if block[1] == "provider" else None
    return alias[1] if alias else ""


def _without_repeats(pieces: list[_Piece]) -> list[_Piece]:
    """Replies quote a part of their program, or give it again corrected. Of two fences that declare the same block,
    the one that declares more stands, and the later one of equals. Files with different names all stand."""
    declared = [piece.declares for piece in pieces]
    owners: dict[tuple[str, str], set[str | None]] = {}
    kept = []
    for index in sorted(range(len(pieces)), key=lambda index: (-len(declared[index]), -index)):
        piece = pieces[index]
        keys = [(posixpath.dirname(piece.file), block) for block in declared[index]] or [(piece.file, piece.text)]
        rivals = {name for key in keys for name in owners.get(key, ())}
        if not rivals or (piece.name and not rivals & {None, piece.name}):
            kept.append(index)
            for key in keys:
                owners.setdefault(key, set()).add(piece.name)
    return [pieces[index] for index in sorted(kept)]
