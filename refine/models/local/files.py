"""Which files of a repository or folder make the model."""

import re
from collections.abc import Collection

from refine.core.errors import InputError

_REQUIRED = ("config.json", "tokenizer.json", "tokenizer_config.json")
_OPTIONAL = ("generation_config.json", "chat_template.jinja", "chat_template.json")
_SAFETENSORS = re.compile(r"model(-\d+-of-\d+)?\.safetensors")
_GGUF_PART = re.compile(r"(?P<stem>.+)-\d{5}-of-(?P<count>\d{5})\.gguf")


def choose(source: str, names: Collection[str], choice: str | None) -> list[str]:
    """Return the parts of one GGUF model in order, else what conversion reads.

    `choice` is a file name or a quantization.
    """
    # An mmproj file is a vision projector that goes beside a model.
    models = sorted({parts_of(name)[0] for name in names if name.endswith(".gguf") and "mmproj" not in name})
    if models:
        return parts_of(_pick(source, models, choice))
    if choice:
        raise InputError(f"{source} holds no GGUF file to choose from; leave out ':{choice}'")
    if not (weights := sorted(filter(is_safetensors, names))):
        raise InputError(f"{source} holds no .gguf or model.safetensors file; choose a model in one of these formats")
    if missing := [name for name in _REQUIRED if name not in names]:
        raise InputError(f"{source} has no {missing[0]}, which conversion needs; use a GGUF build of the model")
    return [name for name in (*_REQUIRED, *_OPTIONAL) if name in names] + weights


def is_safetensors(name: str) -> bool:
    return _SAFETENSORS.fullmatch(name) is not None


def parts_of(name: str) -> list[str]:
    """Return every file of a GGUF model that may be split. llama.cpp is given the first, and finds the rest."""
    if not (part := _GGUF_PART.fullmatch(name)):
        return [name]
    return [f"{part['stem']}-{n:05}-of-{part['count']}.gguf" for n in range(1, int(part["count"]) + 1)]


def _pick(source: str, models: list[str], choice: str | None) -> str:
    if choice and parts_of(choice)[0] in models:
        return parts_of(choice)[0]
    if not choice and len(models) == 1:
        return models[0]
    ending = re.compile(rf"(^|[-._/]){re.escape(choice or 'Q8_0')}(-\d+-of-\d+)?\.gguf$", re.IGNORECASE)
    matches = [name for name in models if ending.search(name)]
    # Some publishers offer the same model both whole and split.
    if len(best := [name for name in matches if parts_of(name) == [name]] or matches) == 1:
        return best[0]
    problem = f"no single GGUF file that matches {choice!r}" if choice else "several GGUF files"
    raise InputError(f"{source} has {problem}; end the name with :QUANTIZATION or :FILE, from {', '.join(models)}")
