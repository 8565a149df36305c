from hypothesis import given, settings
from hypothesis import strategies as st

from refine.domains.fences import fences


def bodies(text):
    return [(fence.tag, fence.body) for fence in fences(text)]


def test_a_fence_may_be_indented_glued_or_unclosed():
    assert bodies("1. Do this:\n   ```HCL\n   a {\n     b\n   }\n   ```") == [("hcl", "a {\n  b\n}")]
    assert bodies("Here: ```tf\na\n}```\nDone") == [("tf", "a\n}")]
    assert bodies("```hcl\na\n```sh\nb") == [("hcl", "a"), ("sh", "b")]


def test_inline_code_is_no_fence():
    assert bodies("Run ```terraform plan``` first.\n~~~hcl\na\n~~~") == [("hcl", "a")]


def test_marks_inside_a_heredoc_close_nothing():
    body = "readme = <<-EOT\n```sh\nmake\n```\nEOT"
    assert bodies(f"```hcl\n{body}\n```") == [("hcl", body)]


def test_prose_or_the_next_fence_may_follow_the_closing_marks():
    first, second = fences("```hcl\na\n```### outputs.tf\n```hcl\nb\n```")
    assert (first.body, second.heading, second.body) == ("a", "### outputs.tf", "b")
    assert bodies("```hcl\na\n``````sh\nb\n```") == [("hcl", "a"), ("sh", "b")]


def test_a_fence_knows_the_headings_above_it():
    text = "# A\n## B\n```\n# no\n```\nDone.## C\n**D**\n```\nb\n```"
    assert [fence.titles for fence in fences(text)] == [("A", "B"), ("A", "C", "D")]


LINES = st.lists(st.text(alphabet='abc {}="#', max_size=12), min_size=1, max_size=4).map("\n".join)


@settings(derandomize=True, max_examples=100)
@given(st.lists(st.tuples(LINES, st.sampled_from(["", "hcl", "sh"]), LINES), max_size=4))
def test_every_fence_comes_back_as_written(parts):
    text = "".join(f"{prose}\n```{tag}\n{body}\n```\n" for prose, tag, body in parts)
    assert bodies(text) == [(tag, body) for _, tag, body in parts]
