"""`halter debug` on tasks that were not started halted: running, held, finished and dumped ones."""

import os
import shutil
import signal

from debugging import OUTPUT, Prompt, debug, quicken, run_gdb, shows_no_signal_of_halters
from harness import process_state, wait_for
from wire import Peer


def hold(farm, *command):
    job = farm.submit("--on-crash", "hold", *command)
    return job, farm.wait_for_state(job, "held")


def test_a_running_task_goes_on_undisturbed_however_its_debugger_leaves(anyone, program):
    anyone.start()
    wrapper = anyone.script("wrap", f"#!/bin/sh\n{program('debuggee')} gate\nexit $?\n")
    job = anyone.submit("--", wrapper)
    wait_for(anyone.path("spinning").exists)
    [pid] = anyone.pids("debuggee")
    wait_for(lambda: process_state(pid) == "S")

    text = debug(anyone, job, "backtrace")
    assert "in wait_at_gate ()" in text and "epoll_wait(waiter" in text
    assert shows_no_signal_of_halters(text)
    assert anyone.task(job)["state"] == "running"

    assert "wait_at_gate" in run_gdb(anyone, f"| halter debug {job} --stdio", "bt", "disconnect")
    anyone.wait_for_state(job, "running")
    anyone.halter("debug", job, "--stdio")
    anyone.wait_for_state(job, "running")

    gdb = Prompt(anyone, anyone.executable, "debug", job)
    gdb.do("set breakpoint always-inserted on", "break add")
    assert anyone.task(job)["state"] == "halted"
    assert "already has a debugger" in debug(anyone, job, status=125)
    os.killpg(gdb.process.pid, signal.SIGKILL)
    assert anyone.wait_for_state(job, "running")["debug"] is None

    anyone.path("gate").write_text("\n")
    anyone.halter("wait", job, status=7)
    assert anyone.output(job) == OUTPUT and anyone.task(job)["attempts"] == 1


def test_a_waiting_task_is_waited_for_and_a_tracer_in_the_way_is_named(farm, program):
    quicken(farm)
    farm.coordinator()
    job = farm.submit("--on-crash", "off", "--", program("debuggee"), "spin")
    waiting = farm.spawn_halter("debug", job, "--batch", "-ex", "info inferiors")
    waiting.wait_for_output(f"waiting for task {job}.0 to start")
    farm.agent()
    assert "debuggee" in waiting.wait(0).out

    other = Prompt(farm, "gdb", "-nx", "-q", "-iex", "set debug-file-directory")
    other.do(f"attach {farm.wait_for_state(job, 'running')['pid']}")
    said = debug(farm, job, status=125)
    assert "traced" in said and f"{other.process.pid}" in said
    other.send("quit")
    other.process.wait(0)
    farm.path("go").touch()
    farm.halter("wait", job, status=7)


def test_a_held_task_opens_at_its_fault_every_time(anyone, program):
    anyone.start()
    wrapper = anyone.script("wrap", f"#!/bin/sh\n{program('debuggee')} thread-fault\necho after\n")
    job, row = hold(anyone, "--", wrapper)
    for leaving in ("detach", "disconnect", "print ticks"):
        text = debug(anyone, job, "print $_thread", "print $_siginfo.si_code", "print ticks",
                     leaving)
        assert "#0  crash (" in text and "*nowhere = 1;" in text and "is still held" in text
        assert "$1 = 2\n$2 = 1\n$3 = 41\n" in text
    assert "#0  crash (" in run_gdb(anyone, row["debug"]["address"], "frame")
    wait_for(lambda: anyone.task(job)["debug"] == row["debug"])
    assert "terminated with signal SIGSEGV" in debug(anyone, job, "continue")
    anyone.halter("wait", job)
    assert anyone.output(job) == b"start\nafter\n"


def test_a_held_task_opens_in_the_users_code_and_shows_its_diagnosis(farm, program):
    farm.start()
    job, _ = hold(farm, "--", program("debuggee"), "abort")
    text = debug(farm, job, "print (char *)mode")
    assert "\t        abort();" in text and '"abort"' in text
    farm.halter("release", job)
    farm.halter("wait", job, status=134)

    job, _ = hold(farm, "--", program("debuggee_bounds", "-fcheck=bounds"))
    text = debug(farm, job, "print place", "print cells")
    assert "cells(place) = 1" in text and "$1 = 4\n$2 = (7, 7, 7)" in text
    farm.halter("release", job)
    farm.halter("wait", job, status=2)

    job, _ = hold(farm, "--memcheck", "--", program("debuggee"), "freed")
    text = debug(farm, job, "kill")
    assert "total = *block;" in text and "allocated" in text and "freed" in text
    farm.wait_for_state(job, "failed")


def test_cxx_has_its_pretty_printers_held_or_dumped(farm, program):
    farm.start()
    job, _ = hold(farm, "--", program("debuggee_assert"))
    farm.halter("run", "--on-crash", "core", "--", program("debuggee_assert"), status=134)
    for text in (debug(farm, job, "print primes"), debug(farm, job + 1, "print primes")):
        assert "\t    assert(primes" in text and "length 3, capacity 3 = {2, 3, 5}" in text
        assert "does not match" not in text


def test_a_rerun_that_is_asked_for_twice_is_one_job(farm):
    farm.start()
    farm.halter("run", "--", "true")
    for _ in range(2):
        with Peer(farm.client_access) as peer:
            peer.hello()
            request = 'request {id: 1 token: "once" rerun {job: 1 task: 0 anywhere: false}}'
            assert "job { id: 2 " in peer.ask(request)
    assert len(farm.json("status")) == 2


def test_a_job_with_the_number_of_a_rerun_that_was_rolled_back_has_stdin_of_its_own(farm):
    """A rerun shares the file of its original's stdin, and leaves it behind if its commit fails."""
    first, second = b"1" * 100_000, b"2" * 100_000
    coordinator = farm.coordinator()
    farm.submit("--stdin", "-", "--", "cat", input=first)
    coordinator.stop()
    before = (farm.dir / "farm.db").read_bytes()
    coordinator.restart()
    with Peer(farm.client_access) as peer:
        peer.hello()
        assert "job { id: 2 " in peer.ask(
            'request {id: 1 token: "lost" rerun {job: 1 task: 0 anywhere: true}}')
    coordinator.stop()
    (farm.dir / "farm.db").write_bytes(before)
    coordinator.restart()
    assert farm.submit("--stdin", "-", "--", "cat", input=second) == 2
    farm.agent()
    for job, expected in [(1, first), (2, second)]:
        farm.halter("wait", job)
        assert farm.output(job) == expected


def test_a_call_opens_at_its_function_halted_held_or_finished(farm, program):
    submitter = program("debuggee_calls", halter=True)
    farm.start()
    job = int(farm.execute(submitter, "debug").out)
    text = debug(farm, f"{job}.0", "frame", "next", "print operands[1]", "info breakpoints")
    assert "#0  divide (call=0x" in text and "$1 = 2" in text and "No breakpoints" in text
    farm.wait_for_state(job, "succeeded")
    farm.halter("cancel", job)

    job = int(farm.execute(submitter, "hold").out)
    farm.wait_for_state(job, "held", task=1)
    text = debug(farm, f"{job}.1", "print operands[1]", "kill")
    assert "operands[0] / operands[1]" in text and "$1 = 0" in text
    farm.wait_for_state(job, "failed", task=1)
    text = debug(farm, f"{job}.1", "frame", "continue")
    assert "#0  divide (" in text and "received signal SIGFPE" in text


def test_a_finished_task_is_run_again_as_it_was(anyone, program):
    anyone.coordinator()
    first = anyone.agent(name="first")
    shutil.copy(program("debuggee"), anyone.path("solve"))
    anyone.path("data").write_text("sent\n")
    anyone.script("wrap", '#!/bin/sh\necho "$1 $HALTER_TASK $WORD $(cat - data)"\nexec ./solve\n')
    anyone.path("lines").write_text("a\nb c\n")
    anyone.path("input").write_text("read ")
    earlier = anyone.submit("--", "true")
    job = anyone.submit("--each-line", "lines", "--env", "WORD=kept", "--stdin", "input", "--after",
                        earlier, "--send", "data", "--send", "solve", "--", "./wrap", "{}")
    anyone.halter("wait", job, status=7)
    anyone.halter("forget", earlier)
    anyone.path("data").unlink()
    anyone.agent(name="second")

    text = debug(anyone, f"{job}.1", "frame")
    assert f"runs again, halted, as task {job + 1}.1" in text and "#0  main (" in text
    assert "rebuilt" not in text and f"job {job + 1} was cancelled" in text
    [row] = anyone.tasks(job + 1)
    assert (row["id"], row["state"], row["agent"]) == (1, "cancelled", "first")
    assert anyone.output(job + 1) == b"b c 1 kept read sent\n"

    first.stop()
    assert "on agent second this time" in debug(anyone, f"{job}.0", "continue")
    assert anyone.task(job + 2)["exit_code"] == 7


def test_a_rerun_says_what_has_been_rebuilt(farm, program):
    farm.start()
    shutil.copy(program("debuggee"), farm.path("solve"))
    jobs = [farm.submit("--", *command) for command in (["./solve"], ["env", "./solve"])]
    for job in jobs:
        farm.halter("wait", job, status=7)
    assert "rebuilt" not in debug(farm, jobs[1])
    shutil.copy(program("debuggee", "-O2"), farm.path("solve"))
    assert "the program has been rebuilt since" in debug(farm, jobs[0])
    assert "/solve has been rebuilt since" in debug(farm, jobs[1])


def test_a_rerun_does_not_wait_for_an_agent_that_goes(farm, program):
    quicken(farm)
    farm.coordinator()
    first = farm.agent(name="first", slots=1)
    farm.halter("run", "--agent", "first", "--", program("debuggee"), status=7)
    farm.wait_for_state(farm.submit("--agent", "first", "--", "sleep", "99"), "running")
    farm.agent(name="second")
    waiting = farm.spawn_halter("debug", "1", "--batch")
    waiting.wait_for_output("waiting for task 3.0")
    first.stop()
    assert "main (count=1" in waiting.wait(0).out
    assert farm.status(3)["state"] == "cancelled" and farm.task(4)["agent"] == "second"


def test_a_core_is_opened_after_its_agent_and_program_have_gone(anyone, program):
    _, agent = anyone.start(slots=1)
    shutil.copy(program("debuggee"), anyone.path("solve"))
    anyone.halter("run", "--on-crash", "core", "--array", "0-1", "--", "./solve", "abort",
                  status=134)
    assert "runs again, halted" in debug(anyone, "1.1", options=["--rerun"])
    agent.stop()
    anyone.path("solve").unlink()

    own = debug(anyone, "1.0", "print ticks", "info sharedlibrary")
    assert "opening the core of task 1.0" in own and "\t        abort();" in own
    assert "$1 = 41" in own and "libc.so" in own and " No " not in own
    assert "task 1.0" in (other := debug(anyone, "1.1")) and "with the same stack" in other
    assert len(anyone.json("status")) == 2
