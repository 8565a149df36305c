"""Causes, from messages as ansible-core 2.19 words them."""

import pytest

from refine.core.verdict import Diagnostic
from refine.domains.ansible.causes import classify

RESOLVING = (
    "Task failed: Finalization of task args for 'ansible.builtin.debug' failed: Error while resolving value for 'msg': "
)
EXITED = "non-zero return code\n"


def failed(module, message):
    return Diagnostic(summary="The task failed on web1", detail=message, context=f'task "" (ansible.builtin.{module})')


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("conflicting action statements: copy, sudo", "ATTRIBUTE"),
        ("conflicting action statements: ansible.builtin.copy, mode", "ATTRIBUTE"),
        ("conflicting action statements: copy, file", "MODULE"),
        ("'copy' is not a valid attribute for a Play", "SYNTAX"),
        ("'sudo' is not a valid attribute for a Play", "ATTRIBUTE"),
        ("the role 'thumbd' was not found in roles:/etc/ansible/roles", "PATH"),
        ("The 'ansible.builtin.include' action plugin has been removed.", "MODULE"),
        ("Error processing keyword 'hosts': 'target' is undefined", "VARIABLE"),
        ("couldn't resolve module/action 'ansible.builtin.nginx_site'.", "MODULE"),
    ],
)
def test_a_playbook_that_does_not_load_fails_for_its_own_cause(message, cause):
    assert classify("syntax", [Diagnostic(summary=message)]) == ("fail", cause)


@pytest.mark.parametrize("name", ["mysql_db", "ansible.builtin.ini_file", "ansible.posix.acl", "community.general.ufw"])
def test_a_module_of_a_collection_is_undecided_by_any_name_that_would_find_it(name):
    said = Diagnostic(summary=f"couldn't resolve module/action '{name}'.")
    assert classify("syntax", [said]) == ("undecided", "COLLECTION_UNAVAILABLE")


@pytest.mark.parametrize(
    ("module", "message", "cause"),
    [
        ("copy", "chown failed: failed to look up user app", "HOST"),
        ("user", "Group wheel does not exist", "HOST"),
        ("cron", "crontab:  user `zed' unknown", "HOST"),
        ("copy", "Task failed: Failed to get information on remote file (/a): sudo: unknown user postgres", "HOST"),
        ("getent", "One or more supplied key could not be found in the database.", "HOST"),
        ("systemd", "Unsupported parameters for (systemd) module: status.", "ATTRIBUTE"),
        ("systemd", f"{RESOLVING}'svc' is undefined", "VARIABLE"),
        ("debug", f"{RESOLVING}'hosts' is undefined", "VARIABLE"),
        ("debug", f"{RESOLVING}The lookup plugin 'hostvar' was not found.", "TEMPLATE"),
        ("debug", "The lookup plugin 'subelements' failed: could not find 'a' key in iterated item '{}'", "VARIABLE"),
        ("dnf", "Could not detect which major revision of dnf is in use, which is required to determine", "MODULE"),
        ("replace", "Unable to process replace due to error: invalid group reference 3 at position 6", "ATTRIBUTE"),
        ("copy", "validate must contain %s: nginx -t", "ATTRIBUTE"),
        ("command", "Error executing command.\n[Errno 2] No such file or directory: b'netstat'", "MODULE"),
        ("shell", f"{EXITED}/bin/sh: 1: netstat: not found", "MODULE"),
        ("shell", f"{EXITED}/bin/sh: 1: /opt/deploy.sh: not found", "PATH"),
        ("shell", f"{EXITED}a password is required", "MODULE"),
        ("git", "fatal: '/srv/none.git' does not appear to be a git repository", "PATH"),
        ("fail", "Bad mount: /srv", "MODULE"),
        ("assert", "The directory does not exist", "MODULE"),
        ("assert", "Task failed: Error while evaluating conditional: 'nope' is undefined", "VARIABLE"),
        ("fail", "Invalid options for fail: message", "ATTRIBUTE"),
    ],
)
def test_a_task_fails_for_its_own_cause(module, message, cause):
    assert classify("run", [failed(module, message)]) == ("fail", cause)


@pytest.mark.parametrize(
    ("module", "message", "cause"),
    [
        ("debug", f"{RESOLVING}Syntax error in template: No filter named 'ipv4'.", "COLLECTION_UNAVAILABLE"),
        ("debug", f"{RESOLVING}The lookup plugin 'dig' was not found.", "COLLECTION_UNAVAILABLE"),
        ("pip", "Failed to import the required Python library (packaging) on web1's Python", "PACKAGE_UNAVAILABLE"),
        (
            "command",
            "Error executing command.\n[Errno 2] No such file or directory: b'/bin/systemctl'",
            "NEEDS_SYSTEMD",
        ),
        ("reboot", 'Task failed: Unable to find command "shutdown" in search paths', "NEEDS_KERNEL"),
    ],
)
def test_what_the_hosts_lack_is_undecided(module, message, cause):
    assert classify("run", [failed(module, message)]) == ("undecided", cause)


@pytest.mark.parametrize(
    ("module", "message", "source"),
    [
        ("shell", f"{EXITED}Could not resolve host", "- shell: echo Could not resolve host >&2; exit 1"),
        ("shell", f"{EXITED}mount: busy", "- shell: \"echo 'mount: busy'; exit 1\""),
        ("shell", f"{EXITED}No package matching", '- shell: "echo No\\x20package matching; false"'),
        ("copy", "Could not find or access 'Network is unreachable'", "- copy: {src: Network is unreachable}"),
        ("copy", "Could not find or access '/proc/sys/x'", "- copy: {src: /proc/sys/x}"),
        ("file", "Unsupported parameters for (file) module: No package matching", "- file: {No package matching: 1}"),
        ("systemd", "Unsupported parameters for (ansible.builtin.systemd) module: status.", ""),
        ("fail", "Task failed: Could not resolve host", "- fail: {msg: 'Task failed: Could not resolve host'}"),
        ("shell", f"{EXITED}No filter named 'ipv4'", "- shell: echo \"No filter named 'ipv4'\"; false"),
    ],
)
def test_an_answer_cannot_word_itself_undecided(module, message, source):
    assert classify("run", [failed(module, message)], [source])[0] == "fail"


@pytest.mark.parametrize("name", ["sysctl: apply", "Could not resolve host", "(ansible.builtin.systemd)"])
def test_the_name_of_a_task_decides_nothing(name):
    said = Diagnostic(summary="The task failed on web1", detail="Oh", context=f'task "{name}" (ansible.builtin.file)')
    assert classify("run", [said]) == ("fail", "MODULE")


@pytest.mark.parametrize(
    ("message", "source", "cause"),
    [
        (
            "curl: (6) Could not resolve host: a.example",
            "# Could not resolve host?\n- shell: curl a.example\n  until: \"'Could not resolve host' not in r.stderr\"",
            "NEEDS_INTERNET",
        ),
        ('sysctl: permission denied on key "a"', "- {name: 'sysctl: apply', shell: sysctl -p}", "NEEDS_KERNEL"),
        ("sh: 1: cannot create /proc/sys/a: Read-only file system", "- shell: echo 1 > /proc/sys/a", "NEEDS_KERNEL"),
    ],
)
def test_a_real_need_is_undecided_though_the_answer_speaks_of_it(message, source, cause):
    assert classify("run", [failed("shell", EXITED + message)], [source]) == ("undecided", cause)


def test_a_missing_key_is_a_missing_group_only_if_it_is_a_key_of_groups():
    said = [failed("template", "Task failed: object of type 'dict' has no attribute 'webservers'")]
    assert classify("run", said, ["{% for h in groups['webservers'] %}"]) == ("fail", "HOST")
    assert classify("run", said, ["{{ ports.webservers }}"]) == ("fail", "VARIABLE")
