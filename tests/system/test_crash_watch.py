"""A crash leaves its stacks, and watching for one changes nothing else."""

import shutil

import pytest

from crashing import (ABRT, BAD_STORE, HOLD, SEGV, TRACE, WORDS, culprit, diagnose, diagnosis_of,
                      functions, script)
from debugging import commands, quicken
from harness import is_alive, process_state, wait_for
from sources import PROGRAMS, line_with


@pytest.fixture
def subject(program):
    return program("crash_subject")


def test_each_kind_of_fault_has_its_stack(anyone, subject):
    anyone.start()
    for step, name, number in [("segv", "SIGSEGV", 11), ("aborts", "SIGABRT", 6),
                               ("divide", "SIGFPE", 8), ("bus", "SIGBUS", 7)]:
        crash = diagnose(anyone, subject, step, status=128 + number)
        assert (crash["kind"], crash["signal"], crash["stdout"]) == ("crash", name, WORDS)
        assert functions(crash["stacks"][0]) == [step, "main"]
        assert (crash["fault_address"] is None) == (step == "aborts")

    crash = diagnose(anyone, subject, "null_call", status=SEGV)
    assert functions(crash["stacks"][0])[-2:] == ["null_call", "main"]

    crash = diagnose(anyone, subject, "threads", "in_thread", status=SEGV)
    assert (culprit(crash), crash["fault_address"]) == (("segv", BAD_STORE), "0x10")
    assert [functions(stack) for stack in crash["stacks"]] == [
        ["segv", "doomed"], ["in_thread", "main"], ["idle"], ["idle"], ["idle"]]

    crash = diagnose(anyone, subject, "overflow", status=SEGV)
    assert crash["detail"] == "stack overflow"
    frames = crash["stacks"][0]["frames"]
    assert len(frames) < 300 < sum(frame["skipped"] for frame in frames)
    assert functions(crash["stacks"][0])[-2:] == ["overflow", "main"]


def test_other_builds_and_languages(anyone, program):
    anyone.start()
    crash = diagnose(anyone, program("crash_subject", "-O2", "-static"), "segv", status=SEGV)
    assert culprit(crash) == ("segv", BAD_STORE)

    crash = diagnose(anyone, program("crash_throw"), status=ABRT)
    assert culprit(crash) == ("give_up()", line_with("no mesh", "crash_throw.cpp"))

    fortran = program("crash_bounds", "-fcheck=bounds")
    for arguments, status, kind, words in [([], 2, "runtime-error", "row(index) ="),
                                           ([1], 2, "runtime-error", "'missing'"),
                                           ([1, 2], SEGV, "crash", "nothing = 1.0")]:
        crash = diagnose(anyone, fortran, *arguments, status=status)
        assert (crash["kind"], culprit(crash)[1]) == (kind, line_with(words, "crash_bounds.f90"))
    assert crash["fault_address"] == "0x0"
    assert diagnose(anyone, fortran, 1, 2, 3, status=2) is None


def test_a_program_under_a_wrapper_is_watched_by_default(anyone, subject):
    anyone.start()
    crasher = [subject, "await_watch", "segv"]
    job = anyone.submit("--", *script('echo before; env "$@"; echo after; exit 1', "-", *crasher))
    anyone.halter("wait", job, status=1)
    [group] = anyone.json("crashes", job)
    assert (group["signal"], group["exit_code"]) == ("SIGSEGV", 1)
    assert (group["frames"][0]["function"], group["frames"][0]["line"]) == ("segv", BAD_STORE)
    assert sorted(anyone.output(job).splitlines()) == [b"after", b"before", WORDS.strip()]

    for wrapper in [["timeout", "99"], ["bash", "-c", 'set -o pipefail; time "$@" | cat', "-"]]:
        assert culprit(diagnose(anyone, *wrapper, *crasher, status=SEGV)) == ("segv", BAD_STORE)


def test_a_script_that_outlives_a_crash_succeeds_as_it_would_unwatched(farm, subject):
    farm.start()
    for options in [], TRACE:
        tolerant = script('"$0" await_watch segv; echo on', subject)
        assert farm.halter("run", *options, "--", *tolerant).stdout == b"on\n"
        assert diagnosis_of(farm, "last") is None
        assert b"crashed, but the task succeeded" in farm.output("last", "--log")


def test_trace_sees_every_process_from_its_start(farm, program, subject):
    farm.start()
    job = farm.submit(*TRACE, "--array", "1-40", "--", *script('(timeout 99 "$0" segv)', subject))
    farm.halter("wait", job, status=SEGV)
    [group] = farm.json("crashes", job)
    assert (group["count"], group["frames"][0]["function"]) == (40, "segv")
    assert farm.output(job) == WORDS * 40

    crash = diagnose(farm, program("crash_subject", "-s"), "segv", status=SEGV, options=TRACE)
    assert crash["stacks"][0]["frames"][0]["module"].endswith("/crash_subject")
    assert len(crash["stacks"][0]["frames"]) >= 4
    assert diagnose(farm, *script("exit 139"), status=139, options=TRACE) is None


def test_a_crash_that_was_not_watched_says_why(farm, program, subject):
    farm.start()
    stripped = program("crash_subject", "-s")
    for command, options, why in [([stripped, "segv"], [], "the program is stripped"),
                                  ([subject, "segv"], ["--on-crash", "off"], "--on-crash off"),
                                  (script('"$0" segv; exit $?', stripped), [], "under a script")]:
        crash = diagnose(farm, *command, status=SEGV, options=options)
        assert (crash["kind"], crash["signal"]) == ("unwatched", "SIGSEGV")
        assert why in crash["detail"]
    assert diagnose(farm, *script("kill -TERM $$"), status=128 + 15) is None
    for options, complaint in [(["--on-crash", "maybe"], "off, trace, hold or core"),
                               (["--hold-time", "1"], "needs --on-crash hold")]:
        assert complaint in farm.halter("run", *options, "--", "true", status=125).err


def test_a_fault_that_is_caught_counts_only_if_it_ends_the_program(farm, subject):
    farm.start()
    for handler, status in ("then_exit", 11), ("then_raise", SEGV), ("then_abort", ABRT):
        crash = diagnose(farm, subject, "recover", handler, "segv", status=status)
        assert functions(crash["stacks"][0]) == ["segv", "main"]
        assert (crash["signal"], crash["fault_address"]) == ("SIGSEGV", "0x10")
        assert crash["stdout"] == WORDS
    crash = diagnose(farm, subject, "then_abort", "null_call", status=ABRT)
    assert functions(crash["stacks"][0])[-2:] == ["null_call", "main"]

    for options in [], HOLD:
        assert diagnose(farm, subject, "recover", status=0, options=options) is None
        assert diagnose(farm, subject, "recover", "fail", status=3, options=options) is None
    assert culprit(diagnose(farm, subject, "recover", "aborts", status=ABRT))[0] == "aborts"

    python = ["/usr/bin/python3", "-X", "faulthandler", "-c", "import ctypes; ctypes.string_at(8)"]
    assert diagnose(farm, *python, status=SEGV, options=TRACE)["fault_address"] == "0x8"


def test_a_sanitized_program_is_traced_until_its_leak_check(farm, program):
    farm.start()
    sanitized = program("crash_subject", "-fsanitize=address")
    own_reports = [*TRACE, *(f"--env={name}SAN_OPTIONS=" for name in ("A", "L", "UB"))]
    result = farm.halter("run", *own_reports, "--", *script('"$0" && "$0" threads', sanitized))
    assert (result.stdout, result.stderr) == (WORDS * 2, b"")
    crash = diagnose(farm, sanitized, "segv", status=1, options=own_reports)
    assert culprit(crash) == ("segv", BAD_STORE)


def test_following_the_whole_tree_changes_no_result(farm, stranger, program):
    shutil.copy(program("watch_status"), stranger.cwd / "setuid")
    (stranger.cwd / "setuid").chmod(0o4755)
    stranger.start()
    assert stranger.halter("run", *HOLD, "--", *script("./setuid; exit")).out == "untraced\n0\n\n"

    farm.start()
    tracers = 'gdb -nx -q -batch -iex "set debug-file-directory" -ex run --args /bin/echo inferior'
    assert "inferior\n" in farm.halter("run", *HOLD, "--", *script(tracers + "; exit")).out
    for call in "write", "threads":
        calls = script('"$0" "$1"; exit 0', program("watch_calls"), call)
        assert farm.halter("run", *TRACE, "--", *calls).err.startswith("undisturbed\n")


def test_a_jvm_keeps_its_own_faults(farm):
    farm.start()
    farm.execute("javac", "-J-XX:TieredStopAtLevel=1", "-d", ".",
                 PROGRAMS / "Faulting.java")
    assert diagnose(farm, "java", "Faulting", status=3, options=HOLD) is None
    assert farm.output("last") == b"caught 100\n"


def test_the_stacks_of_a_crowd_are_bounded(farm, subject):
    farm.start()
    crash = diagnose(farm, subject, "crowd", "segv", status=SEGV)
    assert (culprit(crash), len(crash["stacks"])) == (("segv", BAD_STORE), 1024)
    assert crash["notes"] == ["477 more threads are left out."]


def test_unwinding_that_hangs_does_not_keep_a_keeper_from_its_lease(stranger, subject):
    examiner = stranger.executable.parents[1] / "libexec/halter/halter-examiner"
    examiner.write_text(f"#!/bin/sh\necho $$ >> {stranger.cwd}/stuck; exec sleep 99\n")
    stranger.coordinator("--lease", "2s")
    stranger.agent()
    job = stranger.submit("--", *script('"$0" await_watch await_go segv; exit $?', subject))
    shell = stranger.wait_for_state(job, "running")["pid"]
    (stranger.cwd / "go").touch()
    stuck = stranger.cwd / "stuck"
    wait_for(lambda: process_state(shell) == "T" and stuck.exists() and stuck.read_text()
             and is_alive(stuck.read_text().split()[-1]))
    stranger.kill(int(stuck.read_text().split()[-1]))
    stranger.halter("wait", job, status=SEGV)
    crash = diagnosis_of(stranger, job)
    assert crash["signal"] == "SIGSEGV" and "There are no stacks" in crash["notes"][0]


def test_stacks_are_saved_at_the_time_limit(farm, program, limit):
    limit.start()
    stripped = program("crash_subject", "-s")
    job = farm.submit(*limit.option, "--", *script('"$0" threads await_go; exit', stripped))
    wait_for((farm.cwd / "ready").exists)
    limit.run_out(job)
    farm.halter("wait", job, status=124)
    hang = diagnosis_of(farm, job)
    assert hang["kind"] == "timeout"
    assert [stack["program"] for stack in hang["stacks"]] == ["sh"] + ["crash_subject"] * 4
    assert all(len(stack["frames"]) >= 4 for stack in hang["stacks"])


@pytest.mark.parametrize("options", [[], ["--on-crash", "off"]])
def test_looking_at_a_task_or_halting_it_disturbs_no_call(farm, program, options):
    farm.start()
    quicken(farm)
    job = farm.submit(*options, "--", *script('"$0"; exit $?', program("crash_patient")))
    timeouts = farm.cwd / "timeouts"

    def sample():
        return {branch["function"] for branch in farm.json("stacks", job)["branches"]}
    wait_for(lambda: timeouts.exists() and timeouts.read_text())
    so_far = len(timeouts.read_text())
    wait_for(lambda: sample() and len(timeouts.read_text()) > so_far + 1, "waits to time out")
    branches = farm.json("stacks", job)["branches"]
    assert [branch["threads"] for branch in branches if branch["function"] == "attend"] == [4]
    assert {"in_write", "in_recv", "in_epoll", "in_short_waits"} <= sample()

    looks = commands("thread apply all backtrace", f"shell halter stacks {job} > lent")
    assert "in_epoll" in farm.halter("debug", f"{job}.0", "--batch", *looks).out
    assert "in_epoll" in (farm.cwd / "lent").read_text()
    farm.wait_for_state(job, "running")
    (farm.cwd / "go").touch()
    farm.halter("wait", job, status=ABRT)
    assert farm.output(job, "--stderr").startswith(b"done\n")
    assert diagnosis_of(farm, job)["kind"] == ("unwatched" if options else "crash")
