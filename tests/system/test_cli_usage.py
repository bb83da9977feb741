"""Help, and what the command says to a mistake."""

import re

import pytest

from harness import SOURCE


def command_names(farm):
    overview = farm.halter("help").out
    return re.findall(r"^  ([a-z]+(?: [a-z]+)?)  ", overview, re.MULTILINE)


def test_version(farm):
    assert re.fullmatch(r"halter \d+\.\d+\.\d+\n", farm.halter("--version").out)


def test_help_can_be_asked_for_in_every_usual_way(farm):
    assert farm.halter().out == farm.halter("--help").out == farm.halter("help").out
    expected = farm.halter("help", "agents", "debug").out
    assert "halter agents debug NAME on|off" in expected
    assert farm.halter("agents", "debug", "--help").out == expected
    assert farm.halter("-h", "agents", "debug").out == expected


def test_help_lists_the_commands_that_share_a_first_word(farm):
    assert "alloc remove" in farm.halter("help", "alloc").out
    assert farm.halter("alloc", "--help").out == farm.halter("help", "alloc").out
    assert "agents drain" in farm.halter("help", "agents").out


def test_every_command_and_option_has_help_and_is_in_the_reference(farm):
    reference = (SOURCE / "docs/commands.md").read_text()
    names = command_names(farm)
    assert {"run", "agents drain", "keys rotate"} <= set(names)
    for name in names:
        text = farm.halter(*name.split(), "--help").out
        assert f"halter {name}" in reference
        for option in re.findall(r"^  (--?[a-z-]+)", text, re.MULTILINE):
            assert option in reference, f"{name} {option}"
        assert max(map(len, text.splitlines())) <= 80, name


MISTAKES = [
    ("stauts", "did you mean 'status'"),
    ("sumbit --array 1-2 -- true", "did you mean 'submit'"),
    ("frobnicate", "no command 'frobnicate'"),
    ("agents drian a1", "did you mean 'agents drain'"),
    ("alloc", "(see `halter help alloc`)"),
    ("agents list", "did you mean 'agents'"),
    ("version", "did you mean '--version'"),
    ("help run fast", "no command 'run fast'"),
    ("--frobnicate", "there is no option --frobnicate"),
    ("submit --label -- true", "though `halter run` has"),
    ("help stauts", "did you mean 'status'"),
    ("run --aray 1-2 -- true", "did you mean --array"),
    ("status -json", "did you mean --json"),
    ("wait 1 --frobnicate", "no option --frobnicate"),
    ("--json status", "--json cannot come before"),
    ("status --json=yes", "--json takes no value"),
    ("run --name", "--name needs a value"),
    ("run --name --array 1-2 -- true", "--name needs a value"),
    ("run --array 1-2", "no command to run"),
    ("run --", "no command to run"),
    ("run --array 5-1 -- true", "5-1"),
    ("run --array 1-2%x -- true", "x"),
    ("run --timeout soon -- true", "'soon' is not a duration"),
    ("run --timeout 0 -- true", "more than 0"),
    ("run --max-output lots -- true", "'lots' is not a size"),
    ("run --retries -1 -- true", "'-1' is not a whole number"),
    ("run --env PLAIN -- true", "'PLAIN' is not NAME=VALUE"),
    ("run --stdin absent -- true", "absent: No such file"),
    ("run --stdin . -- true", "Is a directory"),
    ("run --debug=lldb -- true", "'lldb' is not gdb, java or python"),
    ("run --live --keep-order -- true", "only one"),
    ("tasks", "usage: halter tasks SET"),
    ("tasks 1 2", "unexpected argument 2"),
    ("tasks first", "'first' names no job"),
    ("tasks 0", "no job 0"),
    ("tasks 1.x", "1.x"),
    ("tasks 1 --state broken", "'broken' is not waiting, running"),
    ("wait 1.0", "write 1, not 1.0"),
    ("output 1 --attempt 0", "at least 1"),
    ("output 1 --stderr --log", "only one"),
    ("forget", "either a JOB"),
    ("forget 1 --older-than 1d", "either a JOB"),
    ("forget --older-than old", "'old' is not a duration"),
    ("debug 1.0 -- true", "not both"),
    ("debug 1.0 --from tasks", "not both"),
    ("debug --state failed -- true", "--state is for tasks that the farm has"),
    ("debug --print-config --batch", "starts no debugger"),
    ("debug 1.0 --timeout 5", "--timeout is for a new job"),
    ("agents debug a1 maybe", "'maybe' is not on or off"),
    ("keys rotate mine", "'mine' is not client or agent"),
    ("agent --slots 0", "at least 1"),
    ("up --slots 99999", "too large"),
    ("up --slots 0 --debug", "--slots 0 starts none"),
    ("up --access file", "--access is for reaching"),
    ("coordinator --log-level loud", "'loud' is not"),
    ("status --dir a --access b", "only one"),
    ("status --access absent", "absent"),
]


def test_a_mistake_is_named_and_starts_nothing(farm):
    for words, cause in MISTAKES:
        result = farm.halter(*words.split(), status=125)
        assert cause in result.err and result.err.count("\n") == 1, result
        assert result.out == ""
    assert not farm.dir.exists()


def test_a_message_makes_its_input_harmless(farm):
    error = farm.halter(b"\x1b[2J\xff", status=125).stderr
    assert rb"'\x1b[2J\xff'" in error and b"\x1b" not in error


@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
def test_a_failed_write_is_an_error(farm, redirection):
    assert "cannot write to stdout" in farm.shell(f"halter help {redirection}", status=125).err
