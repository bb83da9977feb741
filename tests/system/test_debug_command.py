"""`halter debug`: gdb, and the tunnel alone, through the coordinator."""

import os
import shutil
import signal
import subprocess

import pytest

from debugging import (OUTPUT, Halted, Prompt, commands, connect, quicken, read_to_end, run_gdb,
                       shows_no_signal_of_halters)
from harness import SOURCE, is_alive, wait_for


@pytest.fixture
def ready(farm):
    quicken(farm)
    farm.start()
    return farm


def debug_program(farm, lines, *command, **options):
    return farm.halter("debug", "--batch", *commands(*lines), *command, **options)


# ---- Where gdb opens

def test_gdb_opens_at_main_with_no_breakpoint_left(ready, program):
    task = Halted(ready, program("debuggee"))
    text = task.debug("backtrace", "info breakpoints")
    assert "#0  main (count=1" in text and "No breakpoints or watchpoints" in text
    assert shows_no_signal_of_halters(text) and "from remote target" not in text
    task.check_result()
    assert list(ready.tmp.glob("*/gdb")) == []


@pytest.mark.parametrize("flags", [(), ("-O2",), ("-static",)], ids=str)
def test_gdb_opens_at_a_fortran_main_program(ready, program, flags):
    text = Halted(ready, program("debuggee_fortran", *flags)).debug("frame", "show language")
    assert "#0  simulate ()" in text and "auto; currently fortran" in text
    assert "does not match" not in text


@pytest.mark.parametrize("flags", [("-s",), ("-s", "-static")], ids=str)
def test_a_stripped_program_stops_at_its_entry_point(ready, program, flags):
    task = Halted(ready, program("debuggee", *flags))
    assert "stopped at its entry point" in task.debug("disconnect")
    assert ready.output(task.name) == b""
    task.release_and_check_result()


@pytest.mark.parametrize("shell", ["/bin/sh", "/usr/bin/env bash"])
def test_a_wrapper_script_is_followed_through_its_exec(ready, program, shell):
    name = "wrap it's \"$(touch hacked)\"; `touch hacked`"
    wrapper = ready.script(name, f"#!{shell}\nx=$(echo a | tr a b)\n"
                           f"exec nice {program('debuggee')}\n" + "shell touch hacked\n" * 500)
    task = Halted(ready, wrapper)
    text = task.debug("backtrace")
    assert "#0  main (count=1" in text and "error" not in text.lower()
    task.check_result()
    assert not ready.path("hacked").exists()


def test_a_script_without_exec_runs_no_command_unasked(ready, program):
    wrapper = ready.script("wrap", "#!/bin/sh\n# no exec here\nexec 3>&1\ntouch ran\n"
                           f"timeout 60 {program('debuggee')}\nexit $?\n")
    task = Halted(ready, wrapper)
    text = task.debug("shell test -e ran || echo not yet", "halter-skip", "halter-enter",
                      "backtrace", "continue")
    assert "not yet" in text and "#0  main (count=1" in text
    task.check_result()


def test_a_task_that_reaches_no_main_is_caught_before_it_exits(ready):
    task = Halted(ready, "sh", "-c", "exit 3")
    assert "just before its exit" in task.debug("disconnect")
    assert task.row["state"] == "halted"


def test_a_task_that_is_past_main_stays_where_it_is(ready, program):
    task = Halted(ready, program("debuggee"))
    task.debug("break add", "continue", "disconnect")
    text = task.debug("frame")
    assert "stays where it was" in text and "#0  add (amount=1)" in text
    task.check_result()


# ---- Which task

def test_commands_and_files_run_in_order_and_the_job_alone_names_its_task(ready, program):
    task = Halted(ready, program("debuggee"))
    ready.path("my commands; $(x)").write_text("echo two\\n\n")
    result = ready.halter("debug", task.job, "--batch", "-ex", "echo one\\n",
                          "-x", "my commands; $(x)", "-ex", "echo three\\n", "-ex", "quit 5",
                          status=5)
    assert "one\ntwo\nthree\n" in result.out
    task.check_result()


def test_it_waits_for_a_task_to_halt(farm, program):
    quicken(farm)
    farm.coordinator()
    job = farm.submit("--debug", "--", program("debuggee"))
    debug = farm.spawn_halter("debug", job, "--batch")
    debug.wait_for_output(f"waiting for task {job}.0")
    farm.agent()
    assert "main (count=1" in debug.wait(0).out


def test_tasks_that_gdb_cannot_take_are_refused(ready):
    def refusal(*args):
        return ready.halter("debug", *args, status=125).err

    running = ready.submit("--", "sleep", "99")
    wait_for(lambda: ready.task(running)["pid"])
    several = ready.submit("--debug", "--array", "4-6", "--", "true")
    assert "is running, and --rerun is for" in refusal(running, "--rerun")
    assert "an argument is missing" in refusal()
    assert f"halter debug {several}.4" in refusal(several, "--stdio")
    assert "several tasks" in refusal(f"{several}.4-5", "--rerun")
    assert "no task" in refusal(f"{several}.9")
    assert "no job 99" in refusal("99.0")
    assert "only one" in refusal(several, "--stdio", "--listen")
    assert "runs no gdb" in refusal(several, "--stdio", "-ex", "next")


def test_a_missing_gdb_is_named_and_nothing_is_submitted(ready, program):
    task = Halted(ready, program("debuggee"))
    env = {"HALTER_GDB": "/no/gdb"}
    assert "cannot run /no/gdb" in task.debug(status=125, env=env)
    assert "cannot run /no/gdb" in ready.halter("debug", "--", "true", status=125, env=env).err
    assert len(ready.json("status")) == 1
    task.release_and_check_result()


# ---- While it runs

def test_ctrl_c_reaches_gdb_and_leaves_the_tunnel(ready, program):
    task = Halted(ready, program("debuggee"), "child")
    gdb = Prompt(ready, ready.executable, "debug", task.name)
    gdb.do()
    gdb.send("continue")
    task.wait_until_spinning()
    os.killpg(gdb.process.pid, signal.SIGINT)
    gdb.process.wait_for_output("received signal SIGINT")
    assert "spin_with_child" in gdb.do("backtrace")
    gdb.send("quit")
    gdb.process.wait(0)
    task.check_result()


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGHUP, signal.SIGTERM], ids=str)
def test_the_task_is_halted_again_when_the_command_is_ended(ready, program, number):
    task = Halted(ready, program("debuggee"), "spin")
    gdb = Prompt(ready, ready.executable, "debug", task.name)
    gdb.do("break add")
    gdb.send("continue")
    task.wait_until_spinning()
    gdb.process.stop(number)
    gdb.process.popen.stdin.close()
    task.wait_until_halted_again()
    task.release_and_check_result()


def test_the_task_is_halted_again_when_the_coordinator_restarts(farm, program):
    quicken(farm)
    coordinator, _ = farm.start()
    task = Halted(farm, program("debuggee"), "spin")
    gdb = Prompt(farm, farm.executable, "debug", task.name)
    gdb.do("break add")
    gdb.send("continue")
    task.wait_until_spinning()
    coordinator.restart()
    gdb.process.wait_for_output(f"lost the connection to task {task.name}")
    gdb.send("quit")
    gdb.process.wait(125)
    task.wait_until_halted_again()
    assert "spin" in task.debug("backtrace")
    task.check_result()


# ---- A command of its own

def test_a_command_is_run_in_gdb_and_its_output_shown(ready, program):
    result = debug_program(ready, ["continue"], "--", program("debuggee"))
    assert "main (count=1" in result.out and "exited with code 07" in result.out
    assert "start\n" in result.out and "total 6\n" in result.out
    assert ready.task(1)["exit_code"] == 7 and "cancelled" not in result.err


def test_quitting_cancels_its_own_job_before_that_runs_on(ready, program):
    result = debug_program(ready, ["break add", "continue"], "--retries", "2", "--",
                           program("debuggee"))
    assert "job 1 was cancelled" in result.err and "Remote" not in result.err
    row = ready.task(1)
    assert (row["state"], row["attempts"]) == ("cancelled", 1) and not is_alive(row["pid"])
    assert ready.output("1") == b"start\n"


def test_a_hangup_cancels_its_own_job(ready, program):
    gdb = Prompt(ready, ready.executable, "debug", "--", program("debuggee"))
    gdb.do()
    os.killpg(gdb.process.pid, signal.SIGHUP)
    gdb.process.wait(130)
    assert ready.task(1)["state"] == "cancelled"


def test_a_command_that_cannot_start_says_why(ready):
    said = debug_program(ready, [], "--", "/no/program", status=127).err
    assert "/no/program" in said and "cancelled" not in said
    assert ready.status(1)["state"] == "failed"


def test_a_tunnel_to_several_is_refused_and_the_job_cancelled(ready):
    assert "several" in ready.halter("debug", "--stdio", "--array", "0-3", "--", "true",
                                     status=125).err
    assert ready.status(1)["state"] == "cancelled"


# ---- The tunnel alone

def test_stdio_serves_a_stock_gdb(ready, program):
    task = Halted(ready, program("debuggee"))
    text = run_gdb(ready, f"| halter debug {task.name} --stdio", "break add", "continue",
                   "delete", "continue")
    assert "Breakpoint 1, add" in text and "exited with code 07" in text and "halter:" not in text
    task.check_result()


def test_stdio_that_carries_nothing_leaves_the_task_alone(ready, program):
    task = Halted(ready, program("debuggee"))
    assert ready.halter("debug", task.name, "--stdio").stdout == b""
    task.release_and_check_result()


def test_listen_serves_one_debugger_after_another_of_its_own_user(ready, stranger, program):
    task = Halted(ready, program("debuggee"))
    listen = ready.spawn_halter("debug", task.name, "--listen")
    listen.wait_until(lambda: listen.out.endswith("\n"), "its address")
    address = listen.out.strip()
    assert address.startswith("127.0.0.1:") and address != task.address

    run_gdb(stranger, address, "kill", status=1)
    assert "another user" in listen.err
    with connect(address), connect(address) as probe:
        probe.sendall(b"GET / HTTP/1.0\r\n\r\n")
        assert read_to_end(probe) == b""
        first = task.prompt(target=address)
    with connect(address) as second:
        assert read_to_end(second) == b""
    first.do("break add", "continue")
    first.process.kill()
    task.wait_until_halted_again()

    assert "add (amount=1)" in run_gdb(ready, address, "detach")
    listen.wait(0)
    task.check_result()


def test_listen_takes_a_port_and_says_when_it_is_in_use(network, program):
    host = network.host("n1")
    host.start("--debug-listen", "127.0.0.1:7000")
    task = Halted(host, program("debuggee"))
    assert "in use" in host.halter("debug", task.name, "--listen", "7000", status=125).err
    listen = host.spawn_halter("debug", task.name, "--listen", "7001")
    listen.wait_for_output("127.0.0.1:7001")
    run_gdb(host, "127.0.0.1:7001", "continue")
    listen.wait(0)
    task.check_result()


# ---- Across machines

def test_a_client_that_reaches_only_the_coordinator_runs_a_job_and_debugs(farm, network, program):
    head, n1, n2, desk = (network.host(name) for name in ("head", "n1", "n2", "desk"))
    quicken(farm)
    programs = farm.root / "programs"
    programs.mkdir()
    debuggee = shutil.copy(program("debuggee"), programs)
    head.coordinator("--listen", head.address)
    n1.agent(name="n1", slots=1)
    n2.agent(name="n2", slots=1)
    access = shutil.copy(farm.client_access, farm.root)
    for folder in (programs, farm.dir):
        network.hide(desk, folder)
    network.cut(desk, n1, n2)
    desk = desk.with_env(HALTER_DIR=None, HALTER_ACCESS=access)
    desk.execute("test", "!", "-e", debuggee)

    meet = "touch $(hostname); until test -e n1 -a -e n2; do sleep 0.01; done; hostname"
    ran = desk.halter("run", "--array", "0-1", "--", "sh", "-c", meet)
    assert sorted(ran.out.split()) == ["n1", "n2"]

    task = Halted(desk, debuggee, options=["--debug", "--agent", "n2"])
    text = task.debug("break add if amount == 3", "continue", "print total", "disconnect")
    assert "main (count=1" in text and "$1 = 3" in text
    assert "add (amount=3)" in run_gdb(desk, f"| halter debug {task.name} --stdio", "continue")
    task.check_result()
    assert desk.output(task.name) == OUTPUT


def test_the_example_finds_its_bug(farm):
    result = farm.execute(SOURCE / "examples/attach/attach.sh", stderr=subprocess.STDOUT)
    assert "received signal SIGSEGV" in result.out and "in total_mass (" in result.out
    assert "$1 = (const struct particle *) 0x0" in result.out
    assert result.out.endswith("weighing 3 particles\n")
