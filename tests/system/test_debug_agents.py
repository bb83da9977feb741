"""Which tasks start halted and where, and what being halted means for them."""

import signal

from debugging import Halted, run_gdb
from harness import wait_for


def test_a_debug_agent_takes_ordinary_tasks_when_there_is_no_other(farm, program):
    farm.start("--debug")
    assert farm.agents()["a1"]["debug"]
    Halted(farm, program("debuggee"), options=[]).release_and_check_result()


def test_beside_an_ordinary_agent_it_takes_only_tasks_that_ask(farm, program):
    farm.coordinator()
    farm.agent(name="plain", slots=1)
    farm.agent("--debug", name="bench")
    ran = farm.halter("run", "--array", "0-19", "--", "sh", "-c", "echo $HALTER_AGENT")
    assert set(ran.out.split()) == {"plain"}
    for options in (["--debug"], ["--agent", "bench"]):
        task = Halted(farm, program("debuggee"), options=options)
        assert task.agent == "bench"
        task.release_and_check_result()


def test_a_job_that_has_known_an_ordinary_agent_never_falls_to_a_debug_one(farm):
    farm.coordinator()
    plain = farm.agent(name="plain", slots=1)
    farm.agent("--debug", name="bench")
    blocker = farm.submit("--", "sleep", "99")
    wait_for(lambda: farm.task(blocker)["pid"])
    earlier = farm.submit("--", "true")
    plain.stop()
    later = Halted(farm, "true", options=["--agent", "bench"])
    assert farm.task(earlier)["state"] == "waiting"
    farm.halter("cancel", blocker)
    plain.restart()
    farm.halter("wait", earlier)
    assert later.row["state"] == "halted"


def test_an_agent_is_marked_and_unmarked_while_it_runs(farm, program):
    farm.start()
    farm.halter("agents", "debug", "a1", "on")
    task = Halted(farm, program("debuggee"), options=[])
    farm.halter("agents", "debug", "a1", "off")
    assert not farm.agents()["a1"]["debug"]
    assert farm.halter("run", "--", "echo", "free").out == "free\n"
    assert "Breakpoint 1, main" in task.gdb("break main", "continue")
    task.check_result()


def test_a_halted_task_keeps_its_slot_until_it_is_released(farm, program):
    farm.start(slots=1)
    task = Halted(farm, program("debuggee"))
    behind = farm.submit("--", "true")
    task.gdb("disconnect")
    task.wait_until_halted_again()
    assert farm.task(behind)["state"] == "waiting"
    task.release_and_check_result()
    farm.halter("wait", behind)


def test_release_leaves_a_task_with_its_debugger(farm, program):
    farm.start()
    task = Halted(farm, program("debuggee"))
    gdb = task.prompt()
    wait_for(lambda: task.row["debug"]["attached"])
    farm.halter("release", task.name)
    assert "Breakpoint 1, main" in gdb.do("break main", "continue")
    gdb.process.kill()
    task.wait_until_halted_again()
    task.release_and_check_result()


def test_run_says_how_to_attach_and_the_task_outlives_its_submitter(farm, program):
    farm.start()
    run = farm.spawn_halter("run", "--debug", "--", program("debuggee"))
    run.wait_for_output("halter debug 1.0")
    address = farm.task(1)["debug"]["address"]
    run.wait_for_output(address)
    assert address in farm.halter("tasks", "1").out
    run.stop(signal.SIGKILL)
    assert "exited with code 07" in run_gdb(farm, address, "continue")


def test_the_time_limit_pauses_while_halted_or_attached(farm, program, limit):
    limit.start()
    task = Halted(farm, program("debuggee"), "spin", options=["--debug", *limit.option])
    limit.outlast()
    gdb = task.prompt()
    gdb.send("continue")
    task.wait_until_spinning()
    limit.outlast()
    gdb.interrupt()
    assert "detached" in gdb.do("detach")
    farm.wait_for_state(task.job, "running")
    assert "spin" in farm.halter("stacks", task.job).out and task.row["state"] == "running"
    limit.outlast()
    assert farm.wait_for_state(task.job, "failed")["reason"] == "timeout"


def test_halted_tasks_and_their_debuggers_ride_out_a_coordinator_restart(farm, program):
    coordinator, _ = farm.start()
    idle, busy = (Halted(farm, program("debuggee")) for _ in range(2))
    gdb = busy.prompt()
    coordinator.kill()
    assert "Breakpoint 1, main" in gdb.do("break main", "continue")
    coordinator.restart()
    wait_for(lambda: farm.agents()["a1"]["connected"])
    idle.wait_until_halted_again()
    assert idle.row["pid"] == idle.pid
    wait_for(lambda: busy.row["debug"]["attached"])
    assert "main (count=1" in idle.debug()
    gdb.do("detach")
    idle.check_result()
    busy.check_result()


def test_an_agent_without_gdbserver_says_so(farm):
    without = {"HALTER_GDBSERVER": "/no/gdbserver"}
    farm.coordinator()
    assert "/no/gdbserver" in farm.halter("agent", "--debug", env=without, status=125).err
    farm.agent(env=without)
    assert "/no/gdbserver" in farm.halter("agents", "debug", "a1", "on", status=125).err
    assert "/no/gdbserver" in farm.halter("debug", "--batch", "--", "true", status=126).err
    farm.halter("run", "--", "true")
