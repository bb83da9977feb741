"""The group debugger leaves tasks unharmed, whatever becomes of its parts."""

import re
import signal
from pathlib import Path

import pytest

from grouping import Group, batch, line_of, who_said
from harness import process_state, wait_for


@pytest.fixture
def subject(program):
    return program("group_subject")


def tracer(pid):
    return int(re.search(r"TracerPid:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def wait_until_left_halted(farm, tasks):
    wait_for(lambda: all(row["state"] == "halted" and not row["debug"]["attached"] and
                         process_state(row["pid"]) == "T" for row in farm.tasks(tasks)))


def wait_until_waiting(farm, job):
    """The subject sleeps nowhere but in wait_for."""
    wait_for(lambda: all(row["pid"] in farm.pids("group_subject") and
                         process_state(row["pid"]) == "S" for row in farm.tasks(job)))


def finish_unharmed(farm, job):
    farm.path("go").touch()
    farm.halter("release", job)
    farm.halter("wait", job)
    for row in farm.tasks(job):
        assert farm.output(f"{job}.{row['id']}").endswith(b" and 6\n") and row["attempts"] == 1


def armed(farm, job):
    """With tasks running towards a breakpoint and a watchpoint."""
    group = Group(farm, job)
    group.do(f"until {line_of('added')}", "break add", "awatch total", "continue &", "wait 0.1s")
    wait_until_waiting(farm, job)
    return group


@pytest.mark.parametrize("victim", ["client", "halter-marshal", "coordinator"])
def test_tasks_stay_halted_and_whole_after_a_death(farm, subject, victim):
    coordinator, _ = farm.start()
    job = farm.submit("--debug", "--array", "0-1", "--", subject, "all-wait")
    group = armed(farm, job)
    if victim == "client":
        group.process.kill()
    elif victim == "coordinator":
        coordinator.restart()
    else:
        farm.kill(*farm.pids(victim))
    wait_until_left_halted(farm, job)
    if victim != "client":
        group.process.wait_for_output("[0-1] lost touch with agent a1")
    if victim == "coordinator":
        assert "[0-1] wait_for at" in group.do("attach 0-1")
        group.quit(command="disconnect")
    finish_unharmed(farm, job)


def test_the_rest_go_on_without_a_gdb_a_task_or_an_agent(stranger, subject):
    farm = stranger
    farm.coordinator()
    agents = {name: farm.agent(name=name) for name in ("a1", "a2")}
    job = farm.submit("--debug", "--no-requeue", "--array", "0-3", "--", subject, "all-wait")
    group = armed(farm, job)
    first, second = ([row for row in farm.tasks(job) if row["agent"] == name] for name in agents)
    ids = ",".join(str(row["id"]) for row in first)

    farm.kill(tracer(first[0]["pid"]))
    group.process.wait_for_output("lost its debugger: gdb on agent a1 died (Killed)")
    wait_until_left_halted(farm, f"{job}.{ids}")
    assert "2 of 2 tasks" in group.do("focus")

    farm.halter("cancel", f"{job}.{second[0]['id']}")
    group.process.wait_for_output(f"[{second[0]['id']}] is being ended")
    assert f"[{second[1]['id']}] 6" in group.do("interrupt", "p total")

    agents["a2"].kill()
    group.process.wait_for_output("lost touch with agent a2")
    farm.path("go").touch()
    assert "exited normally" in group.do(f"attach {ids}", "delete", "continue")


def test_a_running_job_is_taken_left_and_picked_up(farm, subject):
    farm.start(slots=4)
    job = farm.submit("--array", "0-3", "--", subject, "all-wait")
    wait_until_waiting(farm, job)
    group = Group(farm, f"{job}.0-2")
    assert "[0-2] wait_for at" in group.opening
    assert "already has a debugger" in farm.halter("debug", f"{job}.1", "--batch", status=125).err
    other = batch(farm, job, script=["p total"])
    assert "[0-2] already has a debugger" in other and "[3] 6\n[3] detached" in other

    group.send("call (int)pause()")
    wait_for(lambda: process_state(farm.task(job)["pid"]) == "S")
    group.interrupt()
    assert "Gave up on agent a1" in group.do()
    group.process.kill()
    wait_until_left_halted(farm, f"{job}.0-2")
    assert "[0-2] stays halted" in batch(farm, f"{job}.0-2", script=["disconnect"])
    finish_unharmed(farm, job)


def test_held_tasks_open_at_their_fault_and_stay_held(farm, subject):
    farm.start(slots=4)
    job = farm.submit("--on-crash", "hold", "--array", "2-3", "--", subject, "crash")
    farm.wait_for_state(job, "held", task=3)
    farm.wait_for_state(job, "succeeded", task=2)
    printed = batch(farm, job, "--report", "r.txt", script=["up", "p n"])
    assert "[3] Held at SIGSEGV, Segmentation fault, misbehave" in printed
    assert "[3] -1\n[3] stays held" in printed
    assert "[3] has died" in batch(farm, job, script=["continue"], status=128 + signal.SIGSEGV)
    refusal = batch(farm, job, status=125)
    assert "name it alone" in refusal and f"halter debug {job}.3" in refusal


def test_only_the_agents_need_gdb(farm, subject):
    farm.start()
    printed = batch(farm, "--array", "0-1", "--", subject, "calm", env={"HALTER_GDB": "/no/gdb"})
    assert "[0-1] exited normally" in printed


def test_an_agent_without_gdb_says_so(farm, subject):
    """The first task keeps the one slot, though it never joins."""
    farm.coordinator()
    farm.agent(slots=1, env={"HALTER_GDB": "/nowhere/gdb"})
    printed = batch(farm, "--array", "0-1", "--", subject, "calm")
    assert who_said("cannot be debugged on agent a1: there is no /nowhere/gdb", printed) == [0, 1]


def test_a_gdb_that_cannot_start_is_quoted(farm, subject):
    farm.coordinator()
    farm.script("gdb", "#!/bin/sh\necho 'no libpython' >&2; exit 127\n")
    farm.agent(env={"HALTER_GDB": farm.cwd / "gdb"})
    printed = batch(farm, "--array", "0-1", "--", subject, "calm")
    assert "gdb on agent a1 exited with status 127: no libpython" in printed


def test_a_task_runs_no_further_as_its_debugger_lets_go(farm, program):
    """On their way to main, some are left with a SIGSTOP that their gdb would cancel."""
    farm.start(slots=32)
    job = farm.submit("--debug", "--line-buffered", "--array", "0-31", "--",
                      program("group_subject"), "calm")
    wait_for(lambda: farm.status(job)["counts"]["halted"] == 32)
    assert "[0-31] killed" in batch(farm, job, script=["kill", "quit"], status=None)
    farm.halter("wait", job, status=128 + signal.SIGKILL)
    assert {task["signal"] for task in farm.tasks(job)} == {"SIGKILL"}
    assert farm.output(job) == b""
