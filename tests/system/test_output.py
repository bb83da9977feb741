"""stdout, stderr and the log are separate, exact and live, and kept however a task ends."""

import random

import pytest

from harness import wait_for
from workloads import AWAIT_GO


@pytest.fixture
def farm(farm):
    farm.start(slots=1)
    return farm


def streams(farm, job):
    return [farm.output(job, *option) for option in ([], ["--stderr"], ["--log"])]


def test_output_is_bytes(farm):
    assert farm.halter("run", "--", "printf", r"a\0\200b").stdout == b"a\0\x80b"


@pytest.mark.parametrize("size", [16383, 16384, 16385, 3_000_001])
def test_each_stream_is_exact_at_any_size(farm, size):
    contents = [random.Random(seed).randbytes(size) for seed in range(3)]
    for name, content in zip("abc", contents):
        (farm.cwd / name).write_bytes(content)
    job = farm.submit("--", "sh", "-c", 'cat a & cat b >&2 & cat c >> "$HALTER_LOG"; wait; exit 3')
    farm.halter("wait", job, status=3)
    assert streams(farm, job) == contents


def test_output_that_is_written_in_packets_is_whole(farm):
    """O_DIRECT has a pipe give one page to each read. The keeper looks once they are all in."""
    content = random.Random(1).randbytes(12 * 4096)
    (farm.cwd / "pages").write_bytes(content)
    script = ("kill -STOP $PPID; (exec >&- 2>&-; sleep 0.2; kill -CONT $PPID) & "
              "exec dd if=pages bs=4096 oflag=direct status=none")
    assert farm.halter("run", "--", "sh", "-c", script).stdout == content


def test_output_can_be_reopened_by_name(farm):
    script = "echo a; echo b > /dev/stdout; echo c > /dev/stderr; echo d"
    result = farm.halter("run", "--", "sh", "-c", script)
    assert result.out == "a\nb\nd\n"
    assert farm.output("last", "--stderr") == b"c\n"


def test_each_stream_is_live(farm):
    script = 'printf a; printf b >&2; printf c >> "$HALTER_LOG"; sleep 99'
    job = farm.submit("--", "sh", "-c", script)
    wait_for(lambda: streams(farm, job) == [b"a", b"b", b"c"])
    assert farm.task(job)["state"] == "running"


def test_yes_fails_at_the_output_limit_and_keeps_what_came_before(farm):
    job = farm.submit("--max-output", "70M", "--", "yes")
    assert "stdout passed the limit of 70 MiB" in farm.halter("wait", job, status=None).err
    task = farm.task(job)
    assert (task["state"], task["reason"], task["exit_code"]) == ("failed", "output-limit", None)
    assert farm.shell(f"halter output {job} | cmp - <(yes | head -c 70M)").out == ""


def test_the_limit_is_exact_even_for_a_task_that_has_exited(farm):
    assert farm.halter("run", "--max-output", "5", "--", "printf", "12345").out == "12345"
    job = farm.submit("--max-output", "5", "--", "sh", "-c", "printf 123456 >&2")
    assert farm.halter("wait", job, status=None).returncode != 0
    assert farm.task(job)["reason"] == "output-limit"
    assert farm.output(job, "--stderr") == b"12345"


@pytest.mark.parametrize("second_line", [
    'echo two > "$HALTER_LOG"',
    'rm "$HALTER_LOG"; echo two >> "$HALTER_LOG"',
    'echo two > "$HALTER_LOG.new"; mv "$HALTER_LOG.new" "$HALTER_LOG"',
    'exec 3>> "$HALTER_LOG"; rm "$HALTER_LOG"; echo two >&3',
    'echo two >> "$HALTER_LOG"; rm "$HALTER_LOG"; mkfifo "$HALTER_LOG"',
    'echo two >> "$HALTER_LOG"; rm "$HALTER_LOG"; mkdir -p "$HALTER_LOG/deep"',
])
def test_the_log_survives_what_a_task_does_to_its_file(farm, second_line):
    script = f'echo one >> "$HALTER_LOG"; {AWAIT_GO}; {second_line}'
    job = farm.submit("--", "sh", "-c", script)
    wait_for(lambda: farm.output(job, "--log") == b"one\n")
    (farm.cwd / "go").touch()
    farm.halter("wait", job)
    assert farm.output(job, "--log") == b"one\ntwo\n"

    farm.halter("run", "--", "sh", "-c", 'cat "$HALTER_LOG" && echo next >> "$HALTER_LOG"')
    assert streams(farm, "last") == [b"", b"", b"next\n"]


def test_a_task_submitted_from_a_task_has_its_own_log(farm):
    farm.halter("run", "--", "sh", "-c", 'echo mine >> "$HALTER_LOG"', env={"HALTER_LOG": "outer"})
    assert farm.output("last", "--log") == b"mine\n"
    assert not (farm.cwd / "outer").exists()
