"""Files that a playbook looks for, where the reply gives them but does not say plainly where they go."""

import posixpath
import re
from collections.abc import Mapping, Sequence

from refine.domains.ansible.pieces import Piece

_SOURCE = re.compile(
    r"""(?:\bsrc(?::[ \t]++|=)|lookup\(["'][\w.]*template["'], *+)["']?(?:\./|\{\{ *playbook_dir *\}\}/)?"""
    r"""([\w-][\w./-]*+)(?=["'\s,}]|$)"""
)
_ROLE = re.compile(r"""(?:\broles:\s*+[-\[]\s*+\{?\s*+(?:role:|name:)?|_role:\s*+\{?name:)\s*+["']?([\w-]++)""")
_OF_A_ROLE = ("tasks/", "handlers/", "defaults/", "meta/", "templates/", "files/", "vars/main.")


def sources(files: Mapping[str, str], spare: Sequence[Piece]) -> dict[str, str]:
    """Which spare piece is which missing `src`: by the prose before it, or else if one template fits one name."""
    given = set(map(posixpath.basename, files))
    asked = (name for text in files.values() for name in _SOURCE.findall(text))
    missing = [name for name in dict.fromkeys(asked) if posixpath.basename(name) not in given]
    found, left = {}, []
    for piece in sorted(spare, key=lambda piece: not piece.is_template):
        words = {posixpath.basename(word.rstrip(".")) for word in re.findall(r"[\w./-]+", piece.lead)}
        named = [name for name in missing if posixpath.basename(name) in words]
        if len(named) == 1 and (piece.is_template or not named[0].endswith(".j2") or not piece.is_example):
            found[named[0]] = piece.text
            missing.remove(named[0])
        elif piece.is_template:
            left.append(piece.text)
    templates = [name for name in missing if name.endswith(".j2")]
    return found | ({templates[0]: left[0]} if len(templates) == len(left) == 1 else {})


def in_role(files: Mapping[str, str], playbook: str) -> dict[str, str]:
    """A reply with one role often names its files from the role's folder, or from the one above."""
    roles = set(_ROLE.findall(playbook))
    moved = {f"roles/{name}" if name.split("/")[0] in roles else name: text for name, text in files.items()}
    if len(roles) != 1 or "tasks/main.yml" not in files or "tasks/main.yml" in playbook:
        return moved if any(f"{role}/tasks/main.yml" in files for role in roles) else dict(files)
    folder = f"roles/{roles.pop()}/"
    is_own = {name: name.startswith(_OF_A_ROLE) and name not in playbook for name in files}
    return {folder + name if is_own[name] else name: text for name, text in files.items()}
