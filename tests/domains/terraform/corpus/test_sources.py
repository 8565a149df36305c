import functools
import http.server
import io
import tarfile
import threading
import zipfile

import pytest

from refine.core.errors import InputError, SystemFault
from refine.retrieval import sources


def release(page):
    root = "terraform-provider-aws-1.0.0"
    return {
        f"{root}/website/docs/r/sqs_queue.html.markdown": page,
        f"{root}/website/docs/cdktf/python/r/sqs_queue.html.markdown": page.replace("plain", "python"),
        f"{root}/README.md": "How to contribute",
    }


def pack(path, files):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, text in files.items():
                archive.writestr(name, text)
        return path
    with tarfile.open(path, "w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))
    return path


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.fixture
def host(tmp_path, monkeypatch):
    """A folder that stands in for the host of the provider's releases."""
    (folder := tmp_path / "host").mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(sources, "RELEASE", f"http://127.0.0.1:{server.server_port}/v{{version}}.tar.gz")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield folder
        server.shutdown()


def test_a_repository_and_its_archives_are_the_same_corpus(small, page, tmp_path, own_cache):
    (repository,) = write(tmp_path / "clone", release(page)).iterdir()
    packed = [pack(tmp_path / name, release(page)) for name in ("a.zip", "a.tar.gz")]
    corpora = [small(source) for source in (repository, *packed)]
    assert len({corpus.digest for corpus in corpora} - {small().digest}) == 1
    assert '"sealed"' in corpora[1].examples("aws_sqs_queue")
    assert "python" not in corpora[1].examples("aws_sqs_queue")
    assert not (own_cache / "indexes").exists()


def test_provider_downloads_the_toolchains_release_once(small, page, host, own_cache):
    with pytest.raises(SystemFault, match=r"404.*Fetch it another way"):
        small("provider")
    archive = host / f"v{small().provider.version}.tar.gz"
    archive.write_text("<html>Sign in to the proxy</html>")
    with pytest.raises(SystemFault, match="not a readable"):
        small("provider")
    pack(archive, release(page))
    assert '"sealed"' in small("provider").examples("aws_sqs_queue")
    archive.unlink()
    assert '"sealed"' in small("provider").examples("aws_sqs_queue")


def test_an_archive_writes_nothing_outside_its_folder(small, tmp_path, own_cache):
    small(pack(tmp_path / "a.tar.gz", {"../../out.md": "x", f"{tmp_path}/out.md": "x", "in.md": "x"}))
    (unpacked,) = (path for path in (own_cache / "documentation").iterdir() if path.is_dir())
    assert all(path.is_relative_to(unpacked) for path in tmp_path.rglob("out.md"))


@pytest.mark.parametrize(
    ("files", "source", "said"),
    [
        ({}, "absent", "no documentation at"),
        ({"docs/a.pdf": "x"}, "docs", "holds no Markdown"),
        ({"a.zip": "x"}, "a.zip", "not a readable"),
        ({"docs/a.md": "\0"}, "docs", "not UTF-8"),
        ({"docs/a.md": "x" * (sources.DOCUMENT_BYTES + 1)}, "docs", "over the limit of 4 MiB"),
        ({"suite/a/prompt.md": "x", "suite/a/reference.tf": "x"}, "suite", "must not read the answers"),
    ],
)
def test_a_bad_source_is_refused(small, tmp_path, own_cache, files, source, said):
    with pytest.raises(InputError, match=said):
        small(write(tmp_path, files) / source)


def test_documentation_of_another_version_is_pointed_out(small, page, tmp_path, capsys):
    small(write(tmp_path, {"a.md": page}))
    assert not capsys.readouterr().err
    corpus = small(write(tmp_path, {"b.md": page.replace("aws_sqs_queue", "aws_sqs_retired")}))
    assert "lacks 1 of its types (such as aws_sqs_retired)" in capsys.readouterr().err
    assert "no type" in corpus.examples("aws_sqs_retired")
