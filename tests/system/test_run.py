"""halter run: what it prints, how it exits, and when it cancels."""

import signal
import subprocess

import pytest

from harness import is_alive, wait_for
from workloads import AWAIT_GO, go, numbers


@pytest.fixture
def daemons(farm):
    return farm.start()


pytestmark = pytest.mark.usefixtures("daemons")


def run_shell(farm, script, *options, **keywords):
    return farm.halter("run", *options, "--", "sh", "-c", script, **keywords)


def spawn_shell(farm, script, *options, **keywords):
    return farm.spawn_halter("run", *options, "--", "sh", "-c", script, **keywords)


def counts(farm):
    jobs = farm.json("status")
    return jobs[-1]["counts"] if jobs else {}


def test_one_task_is_passed_through_exactly(farm):
    result = run_shell(farm, r"printf 'a\0\200b'; printf oops >&2")
    assert (result.stdout, result.stderr) == (b"a\0\200b", b"oops")
    assert farm.halter("run", "seq", 500000).stdout == numbers(1, 500000)


def test_one_task_is_shown_while_it_runs(farm):
    run = spawn_shell(farm, f"printf early; printf warning >&2; {AWAIT_GO}; printf late")
    run.wait_for_output("early")
    run.wait_for_output("warning")
    go(farm)
    assert run.wait(0).out == "earlylate"


def test_many_tasks_are_each_shown_whole_as_they_finish(farm):
    run = spawn_shell(farm, f"echo a{{}}; [ {{}} = 1 ] || {AWAIT_GO}; echo b{{}}", "--array", "0-1")
    run.wait_for_output("b1")
    go(farm)
    assert (run.wait(0).out, run.err) == ("a1\nb1\na0\nb0\n", "")


@pytest.mark.parametrize("last, width", [(40, 1), (40, 40000), (1000, 15000)],
                         ids=["small", "streamed", "more than it keeps"])
def test_keep_order_behind_a_slow_task(farm, last, width):
    script = f"[ {{}} != 0 -a {{}} != {last - 2} ] || {AWAIT_GO}; printf %{width}d {{}}"
    run = spawn_shell(farm, script, "--keep-order", "--array", f"0-{last}:2")
    wait_for(lambda: counts(farm).get("succeeded", 0) >= last // 2 - 2, "the quick tasks")
    assert run.out == ""
    go(farm)
    assert run.wait(0).out == "".join(f"{task:{width}}" for task in range(0, last + 1, 2))


def test_keep_order_passes_over_tasks_that_never_ran(farm):
    run = spawn_shell(farm, f"{AWAIT_GO}; echo {{}}", "--keep-order", "--array", "0-5%1")
    wait_for(lambda: counts(farm).get("running"), "the first task")
    farm.halter("cancel", "last.2-3")
    go(farm)
    assert run.wait(130).out == "0\n1\n4\n5\n"


@pytest.mark.parametrize("mode", [["--keep-order"], ["--live"]])
def test_label_starts_every_line_with_the_task(farm, mode):
    result = run_shell(farm, r"printf 'a\n\nb'; echo e >&2", "--label", "--array", "7,12%1", *mode)
    assert result.out == "[7] a\n[7] \n[7] b\n[12] a\n[12] \n[12] b\n"
    assert result.err == "[7] e\n[12] e\n"


@pytest.mark.parametrize("width", [3, 300000])
def test_live_shows_lines_at_once_and_never_splits_one(farm, width):
    run = spawn_shell(farm, f"echo start{{}}; printf %0{width}d {{}}; {AWAIT_GO}; echo end{{}}",
                      "--live", "--array", "0-1")
    run.wait_for_output("start0\n")
    run.wait_for_output("start1\n")
    wait_for(lambda: len(farm.output("last")) == 2 * (width + 7), "the unended lines")
    go(farm)
    assert sorted(run.wait(0).out.splitlines()) == [
        f"{0:0{width}}end0", f"{1:0{width}}end1", "start0", "start1"]


def test_job_options_reach_the_task(farm):
    (farm.cwd / "inner").mkdir()
    (farm.cwd / "input").write_text("from a file\n")
    script = 'echo "${PWD##*/} ${MINE-unset} $A"; cat'
    options = ["--cwd", "inner", "--env", "A=b=c", "--stdin", "input", "--array", "0-1"]
    assert run_shell(farm, script, *options, env={"MINE": "set"}).out == (
        "inner set b=c\nfrom a file\n" * 2)
    assert run_shell(farm, script, "--clean-env", "--stdin", "-", input="piped",
                     env={"MINE": "set"}).out == "work unset \npiped"
    assert farm.halter("run", "cat", input="not for the task").out == ""


@pytest.mark.parametrize("words, status, cause", [
    (["sh", "-c", "exit 11"], 11, "exited with status 11"),
    (["sh", "-c", "kill -SEGV $$"], 139, "killed by SIGSEGV"),
    (["--timeout", "0.1", "sleep", "99"], 124, "time limit"),
    (["./absent"], 127, "absent"),
    (["/dev/null"], 126, "/dev/null"),
    (["--max-output", "1k", "yes"], 125, "--max-output"),
])
def test_a_failure_gives_its_status_and_cause(farm, words, status, cause):
    error = farm.halter("run", *words, status=status).err
    assert cause in error and "task 1.0" in error and error.count("agent a1") == 1


def test_one_tasks_stderr_is_not_repeated(farm):
    assert run_shell(farm, "printf oops >&2; exit 2", status=2).err == (
        "oops\nhalter: task 1.0 exited with status 2 on agent a1\n")


def test_many_failures_give_a_short_summary_led_by_the_first(farm):
    result = run_shell(farm, "echo why{} >&2; exit $(({} == 0 ? 7 : 1))", "--array", "0-99%1",
                       status=7)
    summary = result.err.partition("why99\n")[2].splitlines()
    assert summary[:2] == ["halter: task 1.0 exited with status 7 on agent a1", "  | why0"]
    assert len(summary) < 20 and any("100 failed" in line for line in summary)
    assert any("halter tasks 1 --state failed" in line for line in summary)


def test_the_summary_mentions_leftover_processes(farm):
    assert "left processes behind" in run_shell(farm, "sleep 99 >/dev/null 2>&1 &").err


@pytest.mark.parametrize("options, tasks", [([], 1), (["--array", "0-2"], 3),
                                            (["--array", "0-2", "--live"], 3)])
def test_with_retries_only_the_attempt_that_counts_is_printed(farm, options, tasks):
    script = "echo out$HALTER_ATTEMPT; sleep 0.1; test $HALTER_ATTEMPT = 2"
    assert run_shell(farm, script, "--retries", 2, *options).out == "out2\n" * tasks


def test_with_retries_a_message_parts_the_attempts_stderr(farm):
    lines = run_shell(farm, "echo try$HALTER_ATTEMPT >&2; test $HALTER_ATTEMPT = 2",
                      "--retries", 1).err.splitlines()
    assert lines[::2] == ["try1", "try2"] and "attempt 1 does not count" in lines[1]


@pytest.mark.parametrize("options", [[], ["--live", "--array", "0-1"]])
def test_a_lost_task_is_not_rerun_into_the_same_file(farm, daemons, options):
    run = spawn_shell(farm, "[ $HALTER_TASK = 1 ] || { echo $HALTER_ATTEMPT; sleep 99; }", *options)
    run.wait_until(lambda: run.out == "1\n", "the first attempt to print")
    farm.agent()
    daemons[1].stop()
    assert run.wait(125).out == "1\n" and "was lost" in run.err
    task = farm.task("last")
    assert (task["state"], task["reason"], task["attempts"]) == ("failed", "lost", 1)


def test_a_task_lost_before_it_printed_is_followed_to_its_next_attempt(farm, daemons):
    run = spawn_shell(farm, "[ $HALTER_ATTEMPT = 2 ] || { touch begun; sleep 99; }; echo done")
    wait_for((farm.cwd / "begun").exists, "the first attempt")
    farm.agent()
    daemons[1].stop()
    assert run.wait(0).out == "done\n"


def test_many_tasks_print_nothing_of_a_lost_attempt(farm, daemons):
    run = spawn_shell(farm, "echo $HALTER_ATTEMPT; [ $HALTER_ATTEMPT = 2 ] || sleep 99",
                      "--array", "0-1")
    wait_for(lambda: farm.halter("output", "last", status=None).out == "1\n1\n", "both to print")
    farm.agent()
    daemons[1].stop()
    assert run.wait(0).out == "2\n2\n"


def test_it_rides_out_a_coordinator_restart(farm, daemons):
    run = spawn_shell(farm, f"seq 50000; {AWAIT_GO}; seq 50001 100000")
    run.wait_for_output("50000\n")
    daemons[0].kill()
    go(farm)
    daemons[0].start()
    assert run.wait(0).stdout == numbers(1, 100000)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_cancels_the_job_and_shows_its_last_words(farm, number):
    run = spawn_shell(farm, "trap 'echo bye; exit' TERM; echo $$; sleep 99 & wait")
    run.wait_until(lambda: run.out.endswith("\n"), "the trap to be set")
    pid, farewell = run.stop(number).expect(130).out.split()
    assert farewell == "bye" and not is_alive(int(pid))
    assert farm.status("last")["state"] == "cancelled"


def test_a_signal_gets_through_while_stdout_is_stuck(farm):
    run = farm.spawn_halter("run", "sh", "-c", "seq 200000; sleep 99", stdout=subprocess.PIPE)
    with run.popen.stdout:
        wait_for(lambda: counts(farm) and len(farm.output("last")) > 1000000, "a backlog")
        run.stop(signal.SIGINT).expect(130)
    assert farm.status("last")["state"] == "cancelled"


@pytest.mark.parametrize("job", ["yes", "--array 1-1000000 echo y"])
def test_a_closed_pipe_cancels_quietly(farm, job):
    result = farm.shell(f"set -o pipefail; halter run {job} | head -n 1", status=141)
    assert (result.out, result.err) == ("y\n", "")
    assert farm.status("last")["state"] == "cancelled"


@pytest.mark.parametrize("job", ["echo a", "--array 0-9 echo a", "sh -c 'echo a; sleep 99'"])
def test_a_full_disk_is_an_error(farm, job):
    assert "No space left" in farm.shell(f"halter run {job} >/dev/full", status=125).err
    assert farm.status("last")["end_time"]


def test_it_says_what_the_job_is_waiting_for(farm):
    run = farm.spawn_halter("run", "--agent", "late", "--debug", "--", "echo", "ran")
    run.wait_for_output("late")
    farm.agent(name="late")
    run.wait_for_output(f"target remote {farm.wait_for_state(1, 'halted')['debug']['address']}")
    assert "halter debug 1.0" in run.err
    farm.halter("release", 1)
    assert run.wait(0).out == "ran\n"
