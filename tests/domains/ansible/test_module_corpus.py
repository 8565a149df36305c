import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refine.core.corpus import open_corpus
from refine.core.errors import InputError
from refine.core.tokens import CHARACTERS_A_TOKEN
from refine.core.verdict import Diagnostic
from refine.domains.ansible import DOMAIN


@pytest.fixture(scope="module")
def corpus():
    return open_corpus("ansible", None)


def test_a_schema_has_the_required_first_with_types_choices_defaults_and_aliases(corpus):
    text = corpus.schema("lineinfile")
    assert text == corpus.schema("ansible.builtin.lineinfile")
    assert text.split("\n")[2].startswith("  path (path; alias dest, destfile, name)")
    assert "state (str; one of absent, present; default present)" in text


def test_a_small_budget_drops_explanations_before_options(corpus):
    text = corpus.schema("lineinfile", 350)
    assert "  validate (str)\n" in text and "left out" not in text


@pytest.mark.parametrize(
    ("name", "opening"),
    [
        ("combine", "filter.combine:"),
        ("file", "ansible.builtin.file:"),
        ("lookup('file')", "lookup.file:"),
        ("version test", "test.version:"),
        ("loop", "keyword.loop:"),
        ("lineinfile.regex", "ansible.builtin.lineinfile.regexp (str"),
        ("copy.contents", "ansible.builtin.copy has no 'contents'. Nearest: content,"),
    ],
)
def test_names_are_read_as_models_write_them(corpus, name, opening):
    assert corpus.schema(name).startswith(opening)


def test_what_a_diagnostic_blames_is_answered_by_the_corpus(corpus):
    diagnostics = [
        Diagnostic(summary="Unsupported parameters", context='task "Copy (twice)" (copy)'),
        Diagnostic(summary="couldn't resolve module/action 'line_in_file'. This often indicates a misspelling"),
        Diagnostic(summary="No filter named 'to_jsn'.", context='task "Show" (ansible.builtin.debug)'),
        Diagnostic(summary="YAML parsing failed"),
    ]
    copy, invented, misspelt = map(corpus.schema, DOMAIN.types_at_fault(diagnostics))
    assert copy.startswith("ansible.builtin.copy:")
    assert "ansible.builtin.lineinfile" in invented and "Nearest real names: filter.to_json" in misspelt


def test_a_search_finds_a_module_for_each_step(corpus):
    text = corpus.search("Add an account for Ada. Clone a git repository. Schedule a nightly job in the crontab.")
    assert all(f"## ansible.builtin.{name}:" in text for name in ("user", "git", "cron"))


def test_a_module_that_changes_nothing_or_needs_systemd_is_held_back_until_it_is_asked_for(corpus):
    text = corpus.search("On the web hosts, write each host's name to /etc/motd. Restart the nginx service.")
    assert "builtin.service:" in text and not any(f"builtin.{name}:" in text for name in ("add_host", "systemd"))
    assert "builtin.add_host:" in corpus.search("Add a host to the in-memory inventory")
    assert "builtin.debug:" in corpus.search("Print a variable while the playbook runs")


def test_a_users_markdown_is_searched_and_terraform_is_no_source(corpus, tmp_path):
    (tmp_path / "main.tf").write_text("")
    for source in (str(tmp_path), "provider"):
        with pytest.raises(InputError):
            open_corpus("ansible", None, [source])
    (tmp_path / "rules.md").write_text("# Accounts\nEvery user account gets the shell /bin/dash.\n")
    own = open_corpus("ansible", None, [str(tmp_path)])
    assert own.digest != corpus.digest
    assert "/bin/dash" in own.search("add a user account")
    assert "/bin/dash" not in own.search("unpack an archive")


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.sampled_from(["user", "user.x", "stat.stat", "loop", "filter", ""]) | st.text(), st.integers(0, 900))
def test_any_name_gets_an_answer_within_its_budget(corpus, name, tokens):
    for read in (corpus.schema, corpus.examples, corpus.search):
        assert len(read(name, tokens)) <= tokens * CHARACTERS_A_TOKEN
