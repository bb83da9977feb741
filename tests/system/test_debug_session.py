"""A stock gdb on a halted task's port, and all that can go wrong while it is there."""

import re
import signal
from contextlib import suppress

import pytest

from debugging import Halted, packet, read_to_end, shows_no_signal_of_halters
from harness import is_alive, process_state, wait_for


@pytest.fixture
def halted(farm, program):
    farm.start()
    return lambda *mode: Halted(farm, program("debuggee"), *mode)


def test_gdb_finds_the_task_at_its_first_instruction(farm, halted):
    task = halted()
    assert process_state(task.pid) == "T" and farm.output(task.name) == b""
    text = task.gdb("stepi", "break add", "continue", "next", "print total", "delete", "continue")
    assert "() from target:/lib" in text
    assert "Breakpoint 1, add (amount=1)" in text and "$1 = 1" in text
    assert "exited with code 07" in text and shows_no_signal_of_halters(text)
    task.check_result()


@pytest.mark.parametrize("leave", [["detach"], []], ids=["detach", "quit"])
def test_a_threaded_task_finishes_after_gdb_leaves(halted, leave):
    task = halted("threads")
    text = task.gdb("break tick", "continue", "continue", "continue", "info threads", *leave)
    assert "hit Breakpoint 1, tick" in text and "detached" in text
    assert shows_no_signal_of_halters(text)
    task.check_result()


def test_extended_remote_debugs_the_task_and_starts_no_other(farm, halted):
    task = halted()
    text = task.gdb("disconnect", f"shell until halter tasks {task.job} --json |"
                    " grep -q 'attached.: *false'; do :; done",
                    f"target extended-remote {task.address}", "break add",
                    "continue", "add-inferior", "inferior 2", "set remote exec-file /bin/true",
                    "run", "inferior 1", "detach")
    assert "Breakpoint 1, add" in text and 'Running "/bin/true" on the remote target failed' in text
    task.check_result()


def test_kill_kills(farm, halted):
    task = halted()
    task.gdb("kill")
    assert farm.wait_for_state(task.job, "failed")["signal"] == "SIGKILL"


def test_a_tasks_own_sigstop_is_shown(halted):
    task = halted("stop")
    assert "received signal SIGSTOP" in task.gdb("continue")
    task.check_result()


def test_disconnect_leaves_the_task_halted_where_it_was(halted):
    task = halted()
    task.gdb("break add if amount == 2", "continue", "disconnect")
    task.wait_until_halted_again()
    text = task.gdb("next", "print total")
    assert "add (amount=2)" in text and "$1 = 3" in text and shows_no_signal_of_halters(text)
    task.check_result()


def test_gdb_is_killed_at_its_prompt_with_breakpoints_in(halted):
    task = halted()
    gdb = task.prompt("set breakpoint always-inserted on")
    gdb.do("break add", "continue", "watch total", "hbreak printf")
    wait_for(lambda: task.row["debug"]["attached"])
    gdb.process.kill()
    task.wait_until_halted_again()
    task.release_and_check_result()


@pytest.mark.parametrize("mode", ["spin", "threads", "child"])
@pytest.mark.parametrize("non_stop", ["off", "on"])
def test_gdb_is_killed_while_the_task_runs(halted, mode, non_stop):
    task = halted(mode)
    gdb = task.prompt(f"set non-stop {non_stop}")
    assert "Hardware watchpoint" in gdb.do("break add", "watch total")
    gdb.send("continue")
    task.wait_until_spinning()
    gdb.process.kill()
    task.wait_until_halted_again()

    text = task.gdb("break tick", "stepi", "continue", "print total")
    assert "Breakpoint 1, tick" in text and "$1 = 0" in text and shows_no_signal_of_halters(text)
    task.check_result()


def test_gdb_is_killed_while_it_follows_a_child(farm, program):
    farm.start()
    task = Halted(farm, "sh", "-c", '"$0" spin; exit $?', program("debuggee"))
    gdb = task.prompt("set follow-fork-mode child", "set breakpoint pending on")
    gdb.do("break add")
    gdb.send("continue")
    task.wait_until_spinning()
    gdb.process.kill()
    task.wait_until_halted_again()
    task.release_and_check_result()


def test_a_child_that_was_interrupted_runs_on_after_detaching(farm, program):
    farm.start()
    task = Halted(farm, "sh", "-c", '"$0" spin; exit $?', program("debuggee"))
    gdb = task.prompt("set follow-fork-mode child")
    gdb.send("continue")
    task.wait_until_spinning()
    gdb.interrupt()
    assert "received signal SIGINT" in gdb.do("detach")
    task.check_result()


@pytest.mark.parametrize("mode, name", [("fault", "SIGSEGV"), ("raise", "SIGABRT"),
                                        ("thread-fault", "SIGSEGV")])
def test_a_crash_is_still_there_for_the_next_gdb(farm, halted, mode, name):
    task = halted(mode)
    assert f"received signal {name}" in task.gdb("continue", "disconnect")
    for _ in range(2):
        task.wait_until_halted_again()
        assert " crash (" in task.gdb("thread apply all backtrace", "disconnect")
    task.wait_until_halted_again()
    farm.halter("release", task.name)
    assert farm.wait_for_state(task.job, "failed")["signal"] == name


def test_a_forbidden_call_is_a_crash_that_a_debugger_does_not_lose(farm, program):
    farm.start()
    task = Halted(farm, program("forbidden_call"))
    assert "received signal SIGSYS" in task.gdb("continue", "disconnect")
    task.wait_until_halted_again()
    assert " main (" in task.gdb("backtrace", "disconnect")
    task.wait_until_halted_again()
    farm.halter("release", task.name)
    assert farm.wait_for_state(task.job, "failed")["signal"] == "SIGSYS"


def test_quitting_at_a_crash_passes_its_signal_unless_told_not_to(farm, halted):
    doomed, spared = halted("raise"), halted("raise")
    doomed.gdb("continue")
    assert farm.wait_for_state(doomed.job, "failed")["signal"] == "SIGABRT"
    assert "received signal SIGABRT" in spared.gdb("handle SIGABRT nopass", "continue")
    spared.check_result()


def test_attaching_again_runs_no_thread_and_shows_no_signal(farm, halted):
    task = halted("threads")
    task.gdb("break tick", "ignore 1 20", "continue", "disconnect")
    farm.kill(task.pid, signal.SIGWINCH)
    seen = set()
    for _ in range(3):
        task.wait_until_halted_again()
        seen.add(re.search(r"\$1 = \d+", task.gdb("print ticks", "disconnect"))[0])
    assert len(seen) == 1
    task.wait_until_halted_again()
    text = task.gdb("break tick", "ignore 1 20", "continue")
    assert "hit Breakpoint 1, tick" in text and shows_no_signal_of_halters(text)
    task.check_result()


@pytest.mark.parametrize("setting", ["set non-stop off", "set non-stop on",
                                     "handle SIGSTOP nostop noprint pass"])
def test_ctrl_c_stops_a_task_that_blocks_sigint_and_spares_its_child(halted, setting):
    task = halted("child")
    gdb = task.prompt(setting)
    gdb.send("continue")
    task.wait_until_spinning()
    gdb.interrupt()
    gdb.process.wait_for_output("received signal SIGINT")
    assert "spin_with_child" in gdb.do("backtrace")
    task.end_spinning()
    text = gdb.do("continue")
    assert "exited with code 07" in text
    assert shows_no_signal_of_halters(text[text.index("Remote debugging"):])
    task.check_result()


def test_a_breakpoint_is_hit_in_the_program_that_a_script_execs(farm, program):
    farm.start()
    task = Halted(farm, "sh", "-c", 'cd "$(pwd)" && exec "$0"', program("debuggee"))
    assert "Breakpoint 1, add" in task.gdb("set breakpoint pending on", "break add", "continue")
    task.check_result()


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP], ids=["dies", "hangs"])
def test_the_task_outlives_its_gdbserver(farm, halted, fate):
    task = halted("spin")
    gdb = task.prompt()
    gdb.do("break add", "watch total")
    gdb.send("continue")
    task.wait_until_spinning()
    [gdbserver] = farm.pids("gdbserver")
    farm.kill(gdbserver, fate)
    if fate == signal.SIGKILL:
        gdb.process.wait_for_output("gdbserver died")
    gdb.process.kill()
    task.wait_until_halted_again()
    assert farm.pids("gdbserver") == []
    task.release_and_check_result()


def test_a_gdbserver_that_fails_is_quoted(farm, program):
    broken = farm.path("broken")
    broken.write_text("#!/bin/sh\necho 'ptrace: Operation not permitted' >&2\nexit 1\n")
    broken.chmod(0o755)
    farm.coordinator()
    farm.agent(env={"HALTER_GDBSERVER": broken})
    task = Halted(farm, program("debuggee"))
    assert "Operation not permitted" in task.gdb(status=None)
    task.wait_until_halted_again()
    assert "Operation not permitted" in task.debug(status=125)
    task.wait_until_halted_again()
    task.release_and_check_result()


def test_a_client_that_floods_and_never_reads_is_dropped(halted):
    task = halted()
    flood = packet(b"qXfer:features:read:target.xml:0,1000") * 10000
    with task.connect() as client:
        client.sendall(packet(b"?"))
        wait_for(lambda: task.row["debug"]["attached"])
        with suppress(ConnectionError):
            client.sendall(flood * 20)
        task.wait_until_halted_again()
    task.release_and_check_result()


def test_a_client_that_turns_to_garbage_is_dropped(halted):
    task = halted()
    with task.connect() as client:
        client.sendall(packet(b"?"))
        assert client.recv(1) == b"+"
        client.sendall(b"GET / HTTP/1.0\r\n\r\n")
        read_to_end(client)
    task.wait_until_halted_again()
    task.release_and_check_result()


@pytest.mark.parametrize("running", [False, True], ids=["stopped", "running"])
def test_cancelling_sends_the_debugger_away(farm, halted, running):
    task = halted("spin")
    gdb = task.prompt()
    gdb.do("break add")
    if running:
        gdb.send("continue")
        task.wait_until_spinning()
    farm.halter("cancel", task.job)
    farm.wait_for_state(task.job, "cancelled")
    assert not is_alive(task.pid)
    wait_for(lambda: farm.pids("gdbserver") == [])


def test_a_freeze_is_not_shown_to_the_debugger(farm, program, leases):
    coordinator = farm.coordinator("--lease", "2s", env=leases.env)
    farm.agent()
    task = Halted(farm, program("debuggee"), "threads")
    gdb = task.prompt()
    gdb.do("break add")
    gdb.send("continue")
    task.wait_until_spinning()
    [gdbserver] = farm.pids("gdbserver")
    coordinator.kill()
    wait_for(lambda: process_state(gdbserver) == "T" and process_state(task.pid) == "t")
    coordinator.restart()
    task.end_spinning()
    text = gdb.do()
    assert "Breakpoint 1, add" in text and shows_no_signal_of_halters(text)
    gdb.do("detach")
    task.check_result()
