"""The makers' releases, from a local mock with the layout of their sites."""

import functools
import hashlib
import subprocess
import threading
import zipfile
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import rattler

from refine.core.errors import SystemFault
from refine.domains.terraform import toolchain
from refine.domains.terraform.toolchain import Tool

TERRAFORM = Tool("terraform", "1.15.5")


def script(name):
    return f"#!/bin/sh\necho {name}\n"


def checksum(file):
    return f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n"


def publish(folder, stem, member, platforms=("linux_amd64", "darwin_arm64")):
    folder.mkdir(parents=True)
    for platform in platforms:
        with zipfile.ZipFile(folder / f"{stem}_{platform}.zip", "w") as archive:
            archive.writestr("LICENSE.txt", "")
            archive.writestr(member, script(f"{stem}_{platform}"))
    (folder / f"{stem}_SHA256SUMS").write_text("".join(map(checksum, folder.glob("*.zip"))))


@pytest.fixture
def site(tmp_path, monkeypatch):
    """An Apple Silicon machine, a conda channel that has nothing, and the makers' sites."""
    site = tmp_path / "site"
    publish(site / "terraform/1.15.5", "terraform_1.15.5", "terraform")
    publish(site / "opentofu/opentofu/releases/download/v1.11.5", "tofu_1.11.5", "tofu")
    for name, tool in toolchain.toolchain("current").providers.items():
        platforms = ["linux_amd64"] if name == "template" else ["linux_amd64", "darwin_arm64"]
        member = f"{tool.name}_v{tool.version}_x5"
        publish(site / tool.name / tool.version, f"{tool.name}_{tool.version}", member, platforms)
    opa = site / "open-policy-agent/opa/releases/download/v1.17.0/opa_darwin_arm64_static"
    opa.parent.mkdir(parents=True)
    opa.write_text(script(opa.name))
    opa.with_suffix(".sha256").write_text(checksum(opa))

    (channel := tmp_path / "channel/noarch").mkdir(parents=True)
    (channel / "repodata.json").write_text('{"packages": {}, "packages.conda": {}}')
    solve = rattler.solve
    monkeypatch.setattr(rattler, "solve", lambda sources, **rest: solve([channel.parent.as_uri()], **rest))
    monkeypatch.setattr(toolchain, "this_platform", lambda: "darwin_arm64")
    monkeypatch.setenv("REFINE_CACHE", str(tmp_path / "cache"))
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=site)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        for variable in ("REFINE_HASHICORP_URL", "REFINE_GITHUB_URL"):
            monkeypatch.setenv(variable, f"http://me:MARK@127.0.0.1:{server.server_port}/")
        yield site
        server.shutdown()


@pytest.mark.parametrize(("name", "core"), [("current", "terraform_1.15.5"), ("opentofu", "tofu_1.11.5")])
def test_a_toolchain_comes_from_the_makers_without_the_provider_that_has_no_build(site, name, core, capsys):
    tools = toolchain.install(name)
    ran = [subprocess.check_output(each.path, text=True) for each in (tools.core, tools.opa, tools.providers["aws"])]
    assert ran == [
        f"{core}_darwin_arm64\n",
        "opa_darwin_arm64_static\n",
        "terraform-provider-aws_6.46.0_darwin_arm64\n",
    ]
    assert toolchain.toolchain(name).providers.keys() - tools.providers.keys() == {"template"}
    assert "template has no build for darwin_arm64" in capsys.readouterr().err
    site.rename(site.with_name("offline"))
    assert toolchain.install(name) == tools


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("darwin_arm64.zip", "other", "does not match its published checksum"),
        ("darwin_arm64.zip", None, "HTTP 404"),
        ("SHA256SUMS", "<p>Sign in</p>", "not a list of checksums"),
        ("SHA256SUMS", f"{'0' * 64}  terraform_1.15.5_linux_amd64.zip", "nor its makers have terraform 1.15.5"),
    ],
)
def test_a_bad_release_is_refused_and_nothing_is_kept(site, file, content, message):
    path = site / f"terraform/1.15.5/terraform_1.15.5_{file}"
    path.write_text(content) if content else path.unlink()
    with pytest.raises(SystemFault, match=message) as raised:
        TERRAFORM.install()
    assert "MARK" not in str(raised.value) and not TERRAFORM.prefix.exists()


@pytest.mark.parametrize(("machine", "name"), [("aarch64", "arm64"), ("arm64", "arm64"), ("x86_64", "amd64")])
def test_an_architecture_has_the_makers_name(machine, name, monkeypatch):
    monkeypatch.setattr(toolchain.platform, "machine", lambda: machine)
    assert toolchain.this_platform().endswith(f"_{name}")
