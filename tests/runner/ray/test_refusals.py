import sys

import pytest

from refine.core.errors import InputError, SystemFault
from refine.core.settings import VerifierSettings
from tests.command_line import refine_command
from tests.runner.ray.nodes import free_port


@pytest.mark.parametrize("command", [["verify", __file__], ["generate", "a queue"], ["mcp"], ["audit", "starter"]])
def test_a_command_that_cannot_use_a_cluster_says_so(capsys, command):
    status, _, said = refine_command(capsys, *command, "--executor", "ray")
    assert status == 2 and said.startswith(f"refine: {command[0]} judges on this machine")


@pytest.mark.parametrize("address", ["auto", "local", "", "ray://127.0.0.1:10001", "127.0.0.1", "127.0.0.1:x"])
def test_only_a_host_and_port_is_an_address(run, address):
    with pytest.raises(InputError, match="HOST:PORT"):
        run(verifier=VerifierSettings(executor="ray", ray_address=address))


def test_an_address_alone_is_not_ignored(run):
    with pytest.raises(InputError, match="needs --executor ray"):
        run(verifier=VerifierSettings(ray_address="127.0.0.1:6379"))


def test_without_ray_the_install_command_is_given(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(InputError, match=r"pip install '\.\[ray\]'"):
        run(verifier=VerifierSettings(executor="ray"))


def test_an_unreachable_address_costs_no_model_call(run, model):
    pytest.importorskip("ray")
    with pytest.raises(SystemFault, match=r"cannot use the Ray cluster at 127.*refused"):
        run(verifier=VerifierSettings(executor="ray", ray_address=f"127.0.0.1:{free_port()}"))
    assert not model.requests
