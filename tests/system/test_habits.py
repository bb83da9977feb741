"""Hints for those who expect a task to get its input as it would from a shell or from xargs."""

import pytest


@pytest.mark.parametrize("script, printed, hints", [
    ("halter run -- cat < data", "", 1),
    ("halter run --each-line data -- cat < data", "", 1),
    ("halter run --stdin - -- cat < data", "a\nb\n", 0),
    ("halter run --keep-order --each-line - -- echo {} < data", "a\nb\n", 0),
    ("while read -r line; do halter run -- echo $line; done < data", "a\nb\n", 0),
])
def test_a_redirected_file_that_no_task_gets_is_pointed_out(farm, script, printed, hints):
    farm.path("data").write_text("a\nb\n")
    result = farm.shell(script)
    assert (result.out, result.err.count("use --stdin")) == (printed, hints)


def test_a_list_whose_lines_go_nowhere_is_pointed_out_on_a_terminal(farm):
    def on_terminal(command):
        return farm.execute("script", "-qec", f"{run} {command}", "/dev/null").out

    run = "halter run --each-line data --"
    farm.path("data").write_text("a\n")
    assert "has no {}" in on_terminal("echo")
    assert "has no {}" not in on_terminal("echo {}") + on_terminal("printenv HALTER_INPUT")
    assert "has no {}" not in farm.shell(f"{run} echo").err
