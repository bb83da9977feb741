"""--on-crash hold and --on-crash core."""

import os
from signal import SIGSTOP

import pytest

from crashing import BAD_STORE, CORE, HOLD, SEGV, WORDS, culprit, diagnosis_of, script
from debugging import GDB, Prompt, debug
from harness import children, is_alive, process_state, wait_for
from sources import line_with


@pytest.fixture
def subject(program):
    return program("crash_subject")


def hold(farm, *command, options=()):
    """The job, once its task is held."""
    job = farm.submit(*HOLD, *options, "--", *command)
    farm.wait_for_state(job, "held")
    return job


def counts(farm, job):
    return {state: count for state, count in farm.status(job)["counts"].items() if count}


def notes(farm, selection):
    return [note for row in farm.json("explain", selection) for note in row["diagnosis"]["notes"]]


def test_a_scripts_child_is_held_at_its_fault_with_the_rest_of_its_tree(anyone, subject):
    coordinator, _ = anyone.start(slots=1)
    wrapper = 'sleep 999 & "$0" hoard threads in_thread; code=$?; kill $!; echo after; exit $code'
    job = hold(anyone, *script(wrapper, subject))
    shell = anyone.task(job)["pid"]
    wait_for(lambda: all(process_state(pid) in "Tt" for pid in [shell, *children(shell)]))
    wait_for(lambda: anyone.output(job) == WORDS)
    wait_for(lambda: diagnosis_of(anyone, job))
    assert culprit(diagnosis_of(anyone, job)) == ("segv", BAD_STORE)
    assert "idle" in anyone.halter("stacks", job).out
    anyone.halter("run", "--", "true")

    coordinator.restart()
    wait_for(lambda: all(agent["connected"] for agent in anyone.agents().values()))
    shown = debug(anyone, f"{job}.0", "backtrace", "print treasure[1 << 20]")
    assert f"crash_subject.c:{BAD_STORE}" in shown and "doomed" in shown and "= 4711" in shown
    wait_for(lambda: not anyone.task(job)["debug"]["attached"])
    assert anyone.task(job)["state"] == "held"

    anyone.halter("release", job)
    anyone.halter("wait", job, status=SEGV)
    assert anyone.output(job) == WORDS + b"after\n"
    assert culprit(diagnosis_of(anyone, job)) == ("segv", BAD_STORE)


def test_a_held_task_ends_as_it_would_have(farm, subject):
    farm.start()
    for steps, status in [("aborts", 128 + 6), ("stampede", SEGV), ("then_raise segv", SEGV),
                          ("then_exit segv", 11), ("then_abort segv", 128 + 6)]:
        job = hold(farm, subject, *steps.split())
        farm.halter("release", job)
        farm.halter("wait", job, status=status)
        assert farm.output(job) == WORDS

    job = hold(farm, subject, "divide")
    farm.halter("cancel", job)
    farm.halter("wait", job, status=130)
    assert (farm.task(job)["signal"], farm.output(job)) == ("SIGFPE", WORDS)

    job = hold(farm, subject, "segv")
    farm.kill(farm.task(job)["pid"])
    farm.halter("wait", job, status=SEGV)

    job = hold(farm, *script('"$0" segv; "$0" bus; exit $?', subject))
    farm.halter("release", job)
    wait_for(lambda: (diagnosis_of(farm, job) or {}).get("signal") == "SIGBUS")
    farm.wait_for_state(job, "held")
    farm.halter("release", job)
    farm.halter("wait", job, status=128 + 7)


def test_a_crash_is_still_its_end_when_a_debugger_has_run_it_on_to_a_handler(farm, subject):
    farm.start()
    job = hold(farm, subject, "segv", "then_exit", "await_go")
    assert "await_go ()" in debug(farm, job, "return", "tbreak await_go", "signal 0")
    farm.halter("release", job)
    farm.halter("wait", job, status=SEGV)


def test_continuing_delivers_the_crash_on_a_busy_core(farm, subject):
    """The process has yet to stop when its keeper hears that the debugger has let go of it."""
    farm.start()
    core = min(os.sched_getaffinity(0))
    for _ in range(3):
        job = hold(farm, *script('"$0" segv; exit $?', subject))
        [pid] = children(farm.task(job)["pid"])
        gdb = Prompt(farm, *GDB)
        gdb.do(f"target remote {farm.task(job)['debug']['address']}")
        os.sched_setaffinity(pid, {core})
        os.sched_setscheduler(pid, os.SCHED_IDLE, os.sched_param(0))
        rival = farm.spawn("taskset", "--cpu-list", core, "sh", "-c", "while :; do :; done")
        gdb.do("continue")
        farm.halter("wait", job, status=SEGV)
        rival.kill()


def test_fortran_is_held_at_the_line_that_was_wrong(farm, program):
    farm.start()
    fortran = program("crash_bounds", "-fcheck=bounds")
    for arguments, status, words, look, seen in [([], 2, "row(index) =", "backtrace", "index=4"),
                                                 ([1, 2], SEGV, "nothing = 1.0", "frame 0", "#0")]:
        job = hold(farm, fortran, *arguments)
        place = f"crash_bounds.f90:{line_with(words, 'crash_bounds.f90')}"
        shown = debug(farm, f"{job}.0", look)
        assert any(place in line and seen in line for line in shown.splitlines())
        farm.halter("release", job)
        farm.halter("wait", job, status=status)

    # The watch leaves nothing behind when it makes way for a debugger, or for a plain exit.
    assert farm.halter("run", *HOLD, "--", fortran, 1, 2, 3, status=2).stdout == WORDS
    job = farm.submit(*HOLD, "--", fortran, 1, 2, 3, 4)
    wait_for(lambda: farm.output(job) == WORDS)
    assert "exited normally" in debug(farm, f"{job}.0", "shell touch go", "continue")
    farm.halter("wait", job)


def test_holds_are_capped_by_stack_and_by_agent(farm, subject):
    coordinator, _ = farm.start("--max-held", "4", slots=1)
    farm.agent("--max-held", "4", slots=1)
    job = farm.submit(*HOLD, "--array", "1-60", "--", subject, "segv")
    wait_for(lambda: counts(farm, job) == {"held": 3, "failed": 57})
    assert any("and 2 others were, with the same stack" in note for note in notes(farm, job))
    farm.halter("release", job)
    farm.halter("wait", job, status=SEGV)
    farm.halter("retry", job)
    wait_for(lambda: counts(farm, job) == {"held": 3, "failed": 57})
    farm.halter("cancel", job)
    farm.halter("wait", job, status=None)

    (farm.cwd / "steps").write_text("segv\naborts\ndivide\nbus\nnull_call\n")
    job = farm.submit(*HOLD, "--agent", "a1", "--each-line", "steps", "--", subject, "{}")
    wait_for(lambda: counts(farm, job) == {"held": 4, "failed": 1})
    assert notes(farm, f"{job}.4") == [
        "It was not held: agent a1 holds at most 4 at once (use `halter agent --max-held`)."]
    assert b"It was not held" in farm.output(f"{job}.4", "--log")


def test_a_crash_waits_for_an_absent_coordinator(farm, subject):
    coordinator, _ = farm.start()
    job = farm.submit(*HOLD, "--", subject, "await_go", "segv")
    pid = farm.wait_for_state(job, "running")["pid"]
    coordinator.signal(SIGSTOP)
    (farm.cwd / "go").touch()
    wait_for(lambda: process_state(pid) == "t")
    coordinator.restart()
    assert farm.wait_for_state(job, "held")["pid"] == pid


def test_a_hold_outlasts_the_time_limit(farm, subject, limit):
    limit.start()
    job = hold(farm, *script('"$0" segv; "$0" await_go fail', subject), options=limit.option)
    limit.outlast()
    farm.halter("release", job)
    wait_for((farm.cwd / "ready").exists)
    (farm.cwd / "go").touch()
    farm.halter("wait", job, status=3)


def test_a_hold_outlasts_the_lease_but_not_its_agent(farm, subject, leases):
    coordinator = farm.coordinator("--lease", "1s", env=leases.env)
    agent = farm.agent()
    job = hold(farm, *script('"$0" segv; touch after', subject))
    [pid] = children(farm.task(job)["pid"])
    coordinator.signal(SIGSTOP)
    wait_for(lambda: "the lease has run out" in agent.log)
    coordinator.restart()
    wait_for(lambda: "segv" in farm.halter("stacks", job).out, "the agent to answer")
    assert (farm.task(job)["state"], process_state(pid)) == ("held", "T")
    agent.kill()
    wait_for(lambda: not is_alive(pid))
    assert not (farm.cwd / "after").exists()


def test_a_hold_expires_unless_a_debugger_has_it(farm, subject, limit):
    limit.start()
    job, unattended = (hold(farm, subject, "segv", options=["--hold-time", limit.seconds])
                       for _ in range(2))
    gdb = Prompt(farm, *GDB)
    assert "#0  segv (" in gdb.do(f"target remote {farm.task(job)['debug']['address']}", "frame")
    limit.outlast()

    said = farm.halter("wait", unattended, status=SEGV).err
    assert "It was held for 10 min, and no debugger came" in said
    farm.halter("stacks", job)  # so its keeper has seen the time too
    assert farm.task(job)["state"] == "held"
    gdb.do("continue")
    farm.halter("wait", job, status=SEGV)
    assert farm.output(job) == WORDS


def with_cores(farm, job):
    return [path for path in (farm.dir / f"farm.job{job}").iterdir() if path.suffix == ".core"]


def test_each_stack_leaves_one_core_which_outlives_agent_and_program(anyone, subject):
    _, first = anyone.start(slots=1)
    second = anyone.agent(slots=1)
    anyone.execute("cp", subject, "copy")
    anyone.execute("sh", "-c", "for i in 1 2 3 4 5 6; do echo in_thread; echo aborts; done > steps")
    job = anyone.submit(*CORE, "--each-line", "steps", "--",
                        *script('./copy hoard threads then_raise "$HALTER_INPUT"; exit $?'))
    anyone.halter("wait", job, status=None)
    assert anyone.output(job) == WORDS * 12
    cores = with_cores(anyone, job)
    assert len(cores) == 2 and all(core.stat().st_size < 32 << 20 for core in cores)
    assert sum("has the core of this stack" in note for note in notes(anyone, job)) == 10
    wait_for(lambda: not list(anyone.tmp.rglob("*.dump*")))

    first.stop()
    second.stop()
    (anyone.cwd / "copy").unlink()
    shown = debug(anyone, f"{job}.10", "backtrace", "print treasure[1 << 20]",
                  "print treasure[1 << 24]", "print $_siginfo._sifields._sigfault.si_addr",
                  "thread apply all backtrace")
    assert f"crash_subject.c:{BAD_STORE}" in shown and shown.count(" in idle ") == 3
    assert "$1 = 4711" in shown and "$2 = 0" in shown and "$3 = (void *) 0x10" in shown


def test_the_caps_hold_for_tasks_that_crash_as_soon_as_they_are_assigned(farm, subject):
    farm.start(slots=8)
    for _ in range(3):
        job = farm.submit(*HOLD, "--array", "1-8", "--", subject, "segv")
        wait_for(lambda: set(counts(farm, job)) <= {"held", "failed"})
        assert counts(farm, job) == {"held": 3, "failed": 5}
        farm.halter("cancel", job)
        farm.halter("wait", job, status=None)
        job = farm.submit(*CORE, "--array", "1-8", "--", subject, "segv")
        farm.halter("wait", job, status=SEGV)
        assert len(with_cores(farm, job)) == 1


def test_a_core_that_does_not_fit_is_explained(farm, subject, small_disk):
    disk = small_disk(farm.tmp, "1M")
    disk.farm.start()
    result = disk.farm.halter("run", *CORE, "--", subject, "segv", status=SEGV)
    assert "There is no core: " in result.err and "No space left" in result.err
    assert not list(disk.farm.path(farm.tmp).rglob("*.dump*"))
    disk.farm.halter("run", "--", "true")


def test_a_core_that_is_too_large_leaves_out_its_largest_part(farm, subject, small_disk):
    there = small_disk(farm.tmp, "24M").farm
    there.start()
    result = there.halter("run", *CORE, "--", subject, "glut", "segv", status=SEGV)
    assert "The core lacks the largest 32 MiB of memory" in result.err
    assert "argc=3" in debug(farm, "1.0", "backtrace")
