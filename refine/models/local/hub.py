"""Fetch a model from Hugging Face. Whatever can refuse it is checked before the weights are downloaded."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import huggingface_hub
from huggingface_hub import errors

from refine.core.console import notice
from refine.core.errors import InputError, SystemFault
from refine.models.local import files, machine
from refine.models.local.convert import Conversion


def fetch(repository: str, revision: str | None, choice: str | None, *, into: Path) -> str:
    """Leave one GGUF model under `into`, and return the commit that it came from."""
    client = huggingface_hub.HfApi()
    with _explained(repository):
        commit = client.model_info(repository, revision=revision, timeout=15).sha
        assert commit
        listing = client.list_repo_tree(repository, revision=commit, recursive=True)
        sizes = {entry.path: entry.size for entry in listing if isinstance(entry, huggingface_hub.RepoFile)}
    chosen = files.choose(repository, sizes, choice)
    size = sum(sizes.get(name, 0) for name in chosen)

    def download(names: Iterable[str], folder: Path) -> None:
        with _explained(repository):
            for name in names:
                client.hf_hub_download(repository, name, revision=commit, local_dir=folder)

    announcement = f"Downloading {repository} ({size / 1e6:,.0f} MB), once"
    if chosen[0].endswith(".gguf"):
        machine.require_memory(repository, size)
        machine.require_disk(repository, size, into)
        notice(announcement)
        download(chosen, into)
        return commit
    with tempfile.TemporaryDirectory(dir=into) as originals:
        download((name for name in chosen if not files.is_safetensors(name)), Path(originals))
        conversion = Conversion(repository, Path(originals))
        machine.require_disk(repository, size + conversion.size, into)
        notice(announcement)
        download(filter(files.is_safetensors, chosen), Path(originals))
        conversion.write(into)
    return commit


@contextmanager
def _explained(repository: str) -> Iterator[None]:
    try:
        yield
    except errors.GatedRepoError as error:
        raise InputError(
            f"{repository} is gated; accept its terms at https://huggingface.co/{repository} and set HF_TOKEN"
        ) from error
    except errors.RevisionNotFoundError as error:
        raise InputError(f"{repository} has no such revision; check what follows the @") from error
    except Exception as error:  # The client's transport errors change class between its major versions.
        # A refused download is wrapped in an error about the local cache.
        response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
        if isinstance(error, errors.HFValidationError) or getattr(response, "status_code", 0) in (401, 403, 404):
            raise InputError(
                f"no folder {repository} here, and no such model on Hugging Face that you may read; "
                "check the name, or set HF_TOKEN if it is private"
            ) from error
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise SystemFault(f"cannot download {repository}: {cause}; try again, or name a model on disk") from error
