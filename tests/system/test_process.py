"""A task runs as it would from a shell, ends for a stated reason, and leaves nothing behind."""

import lzma
import shutil

import pytest

from harness import is_alive, process_state, wait_for


@pytest.fixture
def farm(farm):
    farm.start()
    return farm


def write_program(farm, name, text, mode=0o755):
    path = farm.cwd / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text)
    path.chmod(mode)
    return path


def wait_for_pids(farm, count):
    path = farm.cwd / "pids"
    wait_for(lambda: path.exists() and path.read_text().count("\n") == count)
    return [int(pid) for pid in path.read_text().split()]


# ---- Starting

def test_a_task_has_the_submitters_directory_umask_and_limits(farm):
    (farm.cwd / "sub").mkdir()
    setup = "cd sub; umask 027; ulimit -S -s 4000 -n 300 -f 5000 -c 0"
    probe = "bash -c 'pwd; umask; ulimit -S -s -n -f -c'"
    direct = farm.shell(f"{setup}; {probe}").out
    assert "0027" in direct
    assert farm.shell(f"{setup}; halter run -- {probe}").out == direct


def test_a_task_has_default_signals_and_no_stray_descriptors(farm):
    masks = farm.shell("trap '' HUP PIPE; halter run -- grep '^Sig[BI]' /proc/self/status").out
    assert masks.split() == ["SigBlk:", "0" * 16, "SigIgn:", "0" * 16]
    assert farm.halter("run", "--", "sh", "-c", "ls /proc/$$/fd; cat").out == "0\n1\n2\n"


def test_signalling_its_own_group_reaches_only_the_task(farm):
    job = farm.submit("--", "sh", "-c", "kill -TERM 0")
    farm.halter("wait", job, status=143)
    assert farm.task(job)["attempts"] == 1


def test_the_program_is_found_in_the_tasks_path(farm):
    write_program(farm, "first/tool", b"#!/bin/sh\necho unrunnable\n", mode=0o644)
    (farm.cwd / "second/tool").mkdir(parents=True)
    write_program(farm, "third/tool", b'#!/bin/sh\necho "$0"\n')
    search = f"PATH={farm.cwd}/first:{farm.cwd}/second:third:/bin"
    assert farm.halter("run", "--env", search, "--", "tool").out == "third/tool\n"


def test_a_script_needs_no_interpreter_line(farm):
    write_program(farm, "plain", b'echo "$0 [$1]"\n')
    assert farm.halter("run", "--", "./plain", "a b").out == "./plain [a b]\n"


def start_failure(farm, *args, status):
    message = farm.halter("run", *args, status=status).err
    assert "could not start on agent a1" in message
    assert farm.tasks("last")[0]["reason"] == "start"
    return message


def test_a_missing_program_is_named(farm):
    assert "no program nosuch in PATH" in start_failure(farm, "--", "nosuch", status=127)
    assert "no program /no/such " in start_failure(farm, "--", "/no/such", status=127)
    assert f"./nosuch in {farm.cwd}" in start_failure(farm, "--", "./nosuch", status=127)
    for line in ("echo hi", "./fit 1 > out"):
        assert "put sh -c before it" in start_failure(farm, "--", line, status=127)
    write_program(farm, "mine", b"")
    assert "write ./mine" in start_failure(farm, "--", "mine", status=127)


@pytest.mark.parametrize("command", ["true", "./program"])
def test_a_missing_directory_is_named(farm, command):
    message = start_failure(farm, "--cwd", "/no/such", "--", command, status=126)
    assert "no directory /no/such (use --cwd or --send)" in message


@pytest.mark.parametrize("text, mode, cause", [
    (b"#!/bin/sh\n", 0o644, "./bad is not executable (use chmod +x)"),
    (b"#! /no/python -u\n", 0o755, "./bad needs the interpreter /no/python, which is missing"),
    (b"#!/bin/sh\r\necho\r\n", 0o755, "./bad has Windows line endings"),
    (b"MZ\x90\0\3\0", 0o755, "./bad is in no format that the machine can run"),
])
def test_a_program_that_cannot_run_is_explained(farm, text, mode, cause):
    write_program(farm, "bad", text, mode)
    assert cause in start_failure(farm, "--", "./bad", status=126)


def test_a_directory_is_not_a_program(farm):
    assert "/usr is a directory" in start_failure(farm, "--", "/usr", status=126)


@pytest.mark.parametrize("options", [[], ["--debug"]])
def test_a_missing_loader_is_named(farm, program, options):
    shutil.copy(program("watch_status", "-Wl,--dynamic-linker=/no/ld.so"), farm.cwd / "foreign")
    message = start_failure(farm, *options, "--", "./foreign", status=126)
    assert "./foreign needs the ELF loader /no/ld.so" in message


# ---- Ending

@pytest.mark.parametrize("script, status, outcome", [
    ("kill -SEGV $$", 139, ("signal", None, "SIGSEGV")),
    ("exit 11", 11, ("exit", 11, None)),
    ("exit 139", 139, ("exit", 139, None)),
])
def test_signals_and_exit_codes_are_told_apart(farm, script, status, outcome):
    farm.halter("run", "--", "sh", "-c", script, status=status)
    [task] = farm.tasks("last")
    assert (task["reason"], task["exit_code"], task["signal"]) == outcome


def test_cancel_leaves_no_process(farm):
    job = farm.submit("--", "sh", "-c", """
        sleep 99 & echo $! >> pids
        setsid sleep 99 & echo $! >> pids
        (setsid sh -c 'trap "" TERM; echo $$ >> pids; exec sleep 99' &)
        wait""")
    pids = wait_for_pids(farm, 3)
    farm.halter("cancel", job)
    farm.halter("wait", job, status=130)
    assert not any(map(is_alive, pids))


def test_cancel_lets_even_a_stopped_task_clean_up(farm):
    script = "trap 'echo tidy; exit' TERM; echo $$ > pids; kill -STOP $$; sleep 99"
    job = farm.submit("--", "sh", "-c", script)
    [pid] = wait_for_pids(farm, 1)
    wait_for(lambda: process_state(pid) == "T")
    farm.halter("cancel", job)
    farm.halter("wait", job, status=130)
    assert farm.output(job) == b"tidy\n"


def test_a_killed_agents_tree_dies_and_the_task_runs_elsewhere(farm):
    job = farm.submit("--", "sh", "-c", """
        [ "$HALTER_ATTEMPT" = 1 ] || exit 0
        sleep 99 & echo $! >> pids
        setsid sleep 99 & echo $! >> pids
        wait""")
    pids = wait_for_pids(farm, 2)
    farm.kill(farm.agents()["a1"]["pid"])
    wait_for(lambda: not any(map(is_alive, pids)))
    farm.agent(name="a1")
    farm.halter("wait", job)
    assert farm.task(job)["attempts"] == 2


# ---- Leftovers

def test_process_substitution_gets_to_finish(farm):
    farm.halter("run", "--", "bash", "-c", "seq 5000 > >(sleep 1.5; xz > out.xz)")
    assert lzma.decompress((farm.cwd / "out.xz").read_bytes()) == farm.execute("seq", 5000).stdout
    assert farm.output("last", "--log") == b""


def test_leftovers_are_ended_and_reported(farm):
    result = farm.halter("run", "--", "sh", "-c", """
        exec > /dev/null 2>&1
        printf unfinished >> "$HALTER_LOG"
        setsid sleep 99 & echo $! >> pids
        until [ "$(cat /proc/$!/comm)" = sleep ]; do sleep 0.01; done
        sh -c 'kill -STOP $$' & echo $! >> pids""")
    assert not any(map(is_alive, wait_for_pids(farm, 2)))
    assert "left" in result.err
    own, note = farm.output("last", "--log").decode().splitlines()
    assert own == "unfinished"
    assert note.startswith("warning: halter: ended 2 leftover processes") and "sleep (pid" in note


def test_a_leftover_that_holds_stdout_cannot_hold_the_task_for_ever(farm):
    script = "(sleep 2; echo late; exec sleep 99) & echo $! > pids"
    assert farm.halter("run", "--timeout", "5", "--", "sh", "-c", script).out == "late\n"
    assert not any(map(is_alive, wait_for_pids(farm, 1)))
