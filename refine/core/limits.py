"""How large an input may be. Each limit is far above real use, and is there to refuse a wrong file quickly."""

from refine.core.errors import InputError

MIB = 1024 * 1024

SUITE_BYTES = 256 * MIB
OUTPUTS_BYTES = 512 * MIB
TASKS = 100_000
PROMPT_BYTES = 1 * MIB
POLICY_BYTES = 16 * MIB
REPLY_BYTES = 4 * MIB
SETTINGS_BYTES = 1 * MIB
TASK_FILES_BYTES = 64 * MIB
FOLDER_FILES = 10_000
WORKBOOK_BYTES = 64 * MIB
WORKBOOK_CELLS = 2_000_000
SAMPLES = 10_000
NESTING = 100


def check_size(what: object, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"{what} is over the limit of {limit / MIB:g} MiB")


def check_count(place: object, count: int, limit: int, things: str) -> None:
    if count > limit:
        raise InputError(f"{place} is over the limit of {limit:,} {things}")


def too_deep(place: object) -> InputError:
    return InputError(f"{place} is over the limit of {NESTING} levels of nesting")
