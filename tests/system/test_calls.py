"""Function tasks, submitted by programs/calls.c and looked at with the command."""

import re
import shutil
from collections import Counter
from signal import SIGCONT, SIGSTOP

import pytest

from debugging import quicken
from harness import SANITIZERS, is_alive, process_state, wait_for
from sources import line_with

CRASH = line_with("*nowhere + id", "calls.c")
REFUSAL = line_with("no such %s", "calls.c")


class Calls:
    """Submits to `farm`, and reads what its hosts wrote in their diary."""

    def __init__(self, farm, path):
        self.farm = farm
        self.path = path
        self.diary = farm.cwd / "diary"

    def submit(self, *words):
        self.diary.write_text("")
        return int(self.farm.execute(self.path, *words, env={"DIARY": self.diary}).out)

    def run(self, *words):
        """The job's tasks, once it has ended."""
        job = self.submit(*words)
        self.farm.halter("wait", job, status=None)
        return self.farm.tasks(job)

    def noted(self, event):
        return list(map(int, re.findall(rf"^{event} (\d+)$", self.diary.read_text(), re.M)))

    def await_tear_down(self):
        wait_for(lambda: sorted(self.noted("down")) == sorted(self.noted("up")), "every tear-down")
        wait_for(lambda: not any(map(is_alive, self.noted("up"))), "the hosts to exit")


@pytest.fixture
def calls(farm, program):
    quicken(farm)
    return Calls(farm, program("calls", halter=True))


def ids(count):
    return b"".join(b"%d\n" % task for task in range(count))


def test_warm_hosts_start_each_call_once_and_are_recycled(farm, calls):
    farm.start()
    tasks = calls.run("3000*count")
    assert farm.output("last", "--result") == ids(3000)
    assert sorted(calls.noted("start")) == list(range(3000))
    assert {task["pid"] for task in tasks} == set(calls.noted("up"))
    assert len(calls.noted("up")) <= 2
    assert {(task["function"], task["state"], task["attempts"]) for task in tasks} == {
        ("count", "succeeded", 1)}
    assert "count()" in farm.halter("status").out and "count()" in farm.halter("tasks", "1.7").out
    calls.await_tear_down()

    served = Counter(task["pid"] for task in calls.run("--host-calls=50", "400*count"))
    assert max(served.values()) == 50
    calls.await_tear_down()

    served = Counter(task["pid"] for task in calls.run("--host-memory=100", "6*grow:60"))
    assert max(served.values()) == 2

    job = calls.submit("--open", "--host-idle=50", "count")
    farm.wait_for_state(job, "succeeded")
    calls.await_tear_down()


def test_each_call_keeps_its_own_output_and_fate(farm, calls, program):
    farm.start(slots=1)
    odd = {
        "print": (b"out %d", b"err %d", b"", {"state": "succeeded"}),
        "logs": (b"", b"", b"warning: %d\n", {"state": "succeeded"}),
        'shell:echo child $HALTER_TASK; echo $HALTER_TASK >>"$HALTER_LOG"':
            (b"child %d\n", b"", b"%d\n", {"state": "succeeded"}),
        "refuse:mesh": (b"", b"", b"", {"exit_code": 1, "message": "no such mesh"}),
        "give:3": (b"", b"", b"", {"reason": "exit", "exit_code": 3}),
        "give:-1": (b"", b"", b"", {"exit_code": 1, "message": "give returned -1"}),
        "quit:0": (b"bye", b"", b"", {"reason": "exit", "exit_code": 1}),
        "quit:9": (b"bye", b"", b"", {"reason": "exit", "exit_code": 9}),
        "absent": (b"", b"", b"", {"reason": "start", "exit_code": 127}),
        "crash": (b"before %d", None, b"", {"state": "failed"}),
    }
    watch = ["--trace"] if SANITIZERS else []  # by default a sanitized program is left alone
    tasks = calls.run(*watch, *(word for call in odd for word in ("99*count", call)), "99*count")
    assert sorted(calls.noted("start")) == [task for task in range(1099) if task % 100 != 99]
    assert len(calls.noted("up")) == 4
    assert all(task["state"] == "succeeded" for task in tasks if task["id"] % 100 != 99)
    for task, (*_, fields) in zip(tasks[99::100], odd.values()):
        assert {name: task[name] for name in fields} == fields
    assert "no function 'absent' (it has count, shared," in tasks[899]["message"]
    [frames] = [group["frames"] for group in farm.json("crashes", 1) if group["tasks"] == "999"]
    assert (frames[0]["function"], frames[0]["line"]) == ("crash", CRASH)
    for index, option in enumerate([[], ["--stderr"], ["--log"]]):
        quiet = ",".join(f"{first}-{first + 98}" for first in range(0, 1100, 100))
        assert farm.output(f"1.{quiet}", *option) == b""
        for task, expected in zip(range(99, 1100, 100), odd.values()):
            if expected[index]:
                output = farm.output(f"1.{task}", *option)
                assert output == expected[index].replace(b"%d", b"%d" % task)

    # The keeper does not watch a stripped program, so cannot rescue its buffer.
    stripped = Calls(farm, shutil.copy(calls.path, farm.cwd / "stripped"))
    farm.execute("strip", stripped.path)
    stripped.run("count", "crash")
    assert farm.output("last") == b"before 1"


def test_a_cxx_stream_is_flushed_for_each_call(farm, calls, program):
    worker = program("calls_cout", halter=True)
    farm.start(slots=1)
    calls.run(f"--worker={worker}", "3*shout")
    assert [farm.output(f"1.{task}") for task in range(3)] == [b"call 0", b"call 1", b"call 2"]


def test_limits_and_cancelling_strike_one_call(farm, calls, limit):
    limit.start(slots=1)

    def failures(job):
        farm.halter("wait", job, status=None)
        tasks = farm.tasks(job)
        assert set(Counter(calls.noted("start")).values()) <= {1}
        return {task["id"]: task["reason"] for task in tasks if task["state"] != "succeeded"}

    job = calls.submit("--max-output=100000", "--memory=150", "50*count", "flood:y", "50*count",
                       "grow:300", "50*count")
    assert failures(job) == {50: "output-limit", 101: "memory-limit"}
    assert farm.output("1.50") == b"y" * 100000

    job = calls.submit(f"--timeout={limit.seconds * 1000}", "50*count", "hang", "50*count")
    wait_for(lambda: calls.noted("stuck"))
    limit.run_out(f"{job}.50")
    assert (failures(job), farm.output(f"{job}.50")) == ({50: "timeout"}, b"stuck 50")

    job = calls.submit("50*count", "await:never", "50*count", "hang", "50*count")
    host = farm.wait_for_state(job, "running", 50)["pid"]
    wait_for(lambda: farm.task(job, 50)["progress"] == 40)
    limit.clock.stop()  # for as long as the call takes to notice
    farm.halter("cancel", f"{job}.50,60-69")
    farm.wait_for_state(job, "cancelled", 50)
    limit.clock.start()
    assert farm.wait_for_state(job, "running", 101)["pid"] == host
    farm.halter("cancel", f"{job}.101")
    farm.halter("wait", job, status=130)
    assert farm.output(f"{job}.50", "--result") == b"cancelled"
    assert not is_alive(host)
    assert sorted(calls.noted("start")) == [
        task for task in range(152) if task not in (50, *range(60, 70), 101)]


def test_a_program_that_cannot_serve_says_why(farm, calls):
    farm.start()
    wrapper = farm.cwd / "forgetful"
    wrapper.write_text(f'#!/bin/sh\nFORGET_TO_SERVE=1 exec "{calls.path}" count\n')
    wrapper.chmod(0o755)
    [task] = calls.run(f"--worker={wrapper}", "count")
    assert task["reason"] == "start" and "without calling halter_serve" in task["message"]
    assert b"must call halter_serve before" in farm.output("last", "--stderr")
    assert len(farm.json("status")) == 1

    [task] = calls.run("--shared=fail", "count")
    assert (task["reason"], task["message"]) == ("start", "the program's set_up returned 7")
    assert calls.noted("start") == []

    tasks = calls.run("garble", "count")
    assert [task["state"] for task in tasks] == ["failed", "succeeded"]
    assert "descriptor 40" in tasks[0]["message"]


def test_an_agent_that_sees_none_of_the_submitters_files(farm, program, network):
    home = farm.cwd / "home"
    home.mkdir()
    (home / "greeting.c").write_text('const char *library_greeting(void) { return "hello"; }')
    farm.shell("cc -shared -fPIC -Wl,-soname,libgreeting.so.1 -o libgreeting.so.1.2 greeting.c &&"
               " ln -s libgreeting.so.1.2 libgreeting.so.1 &&"
               " ln -s libgreeting.so.1 libgreeting.so", cwd=home)
    worker = shutil.copy(program("calls", "-DWITH_LIBRARY", f"-L{home}", "-lgreeting",
                                 f"-Wl,-rpath,{home}", halter=True), home)
    head, node = network.host("head"), network.host("node")
    head.coordinator("--listen", head.address)
    for folder in (home, farm.executable.parents[1] / "lib"):
        network.hide(node, folder)
    agent = node.agent()
    calls = Calls(head, worker)

    [task] = calls.run("greet")
    assert task["reason"] == "start" and "needs the library libgreeting.so.1" in task["message"]
    library = f"--library={home}/libgreeting.so"
    calls.run(library, "--shared=, world", "greet", "shared")
    assert head.output("last", "--result") == b"hello, world"
    Calls(head, program("calls", halter=True)).run(library, f"--worker={worker}", "greet")
    assert head.output("last", "--result") == b"hello"
    agent.stop()


def test_calls_outlast_a_restart_a_freeze_and_a_lost_agent(farm, calls, leases):
    coordinator = farm.coordinator("--lease", "1s", env=leases.env)
    agent = farm.agent(slots=1)
    job = calls.submit("2000*count", f"await:{farm.cwd}/gate", "2000*count")
    wait_for(lambda: calls.noted("start"))
    coordinator.restart()
    host = farm.wait_for_state(job, "running", 2000)["pid"]
    coordinator.signal(SIGSTOP)
    wait_for(lambda: process_state(host) in "Tt", "the host to freeze")
    coordinator.signal(SIGCONT)
    wait_for(lambda: process_state(host) not in "Tt", "the host to thaw")
    assert sorted(calls.noted("start")) == list(range(2000))

    agent.kill()
    wait_for(lambda: not is_alive(host), "the host to die with its agent")
    (farm.cwd / "gate").touch()
    with leases.running():
        wait_for(lambda: not farm.agents(), "its lease to end")
    farm.agent()
    farm.halter("wait", job)
    assert farm.output(job, "--result") == ids(4001).replace(b"\n2000\n", b"\ndone")


def test_an_idle_host_makes_way(farm, calls):
    _, agent = farm.start("--gpus", "1", slots=1)
    job = calls.submit("--open", "--gpus=1", "count")
    host = farm.wait_for_state(job, "succeeded")["pid"]
    probe = ["--", "sh", "-c", f"test -d /proc/{host}"]
    farm.halter("run", *probe)
    farm.halter("run", "--gpus", "1", *probe, status=1)
    assert calls.noted("down") == [host]

    host = farm.wait_for_state(calls.submit("--open", "count"), "succeeded")["pid"]
    agent.stop()
    assert calls.noted("down") == [host]


def test_a_tear_down_is_heard_in_the_agents_log(farm, calls):
    _, agent = farm.start()
    farm.execute(calls.path, "print", env={"FAREWELL": "cannot save\nthe \033[1mtable"})
    host = farm.wait_for_state(1, "succeeded")["pid"]
    wait_for(lambda: f"host {host} did not finish tearing down: User defined" in agent.log)
    assert re.findall(rf"host {host} tears down: (.*)", agent.log) == [
        "cannot save", "the ?[1mtable"]


def test_a_debug_enabled_agent_halts_each_call(farm, calls):
    farm.start("--debug", slots=1)
    job = calls.submit("count", "refuse:way", "count")
    farm.wait_for_state(job, "halted", 0)
    farm.halter("release", f"{job}.0")
    session = farm.halter("debug", f"{job}.1", "--batch", "-ex", "backtrace 1", "-ex", "continue",
                          status=None)
    assert re.search(rf"#0 +refuse \(call=.*calls.c:{REFUSAL}\b", session.out)
    farm.wait_for_state(job, "halted", 2)
    farm.halter("release", job)
    farm.halter("wait", job, status=1)
    assert farm.output(job, "--result") == b"0\n2\n"


def test_the_debugger_stops_in_the_function(farm, calls):
    farm.start()
    job = calls.submit("--debug", "refuse:way")
    session = farm.halter("debug", f"{job}.0", "--batch", "-ex", "backtrace 1", "-ex", "continue",
                          status=None)
    assert re.search(rf"#0 +refuse \(call=.*calls.c:{REFUSAL}\b", session.out)
    assert farm.wait_for_state(job, "failed")["message"] == "no such way"

    # A call that has finished is run again, with its input.
    session = farm.halter("debug", f"{job}.0", "--batch",
                          "-ex", "print (char *)halter_call_input(call, 0)", status=None)
    assert '"way"' in session.out


def test_a_running_call_is_debugged_and_a_crashed_one_is_held(farm, calls):
    farm.start(slots=1)
    gate = farm.cwd / "gate"
    job = calls.submit("--hold", "99*count", f"await:{gate}", "99*count", "crash", "99*count")
    farm.wait_for_state(job, "running", 99)
    assert " in await " in farm.halter("debug", f"{job}.99", "--batch", "-ex", "backtrace").out
    gate.touch()
    farm.wait_for_state(job, "held", 199)
    wait_for(lambda: farm.status(job)["counts"]["succeeded"] == 298, "a new host to take over")
    assert "$1 = 199" in farm.halter("debug", f"{job}.199", "--batch", "-ex", "print id").out
    farm.halter("release", job)
    farm.halter("wait", job, status=None)
    assert farm.output(job) == b"before 199"
    [group] = farm.json("crashes", job)
    assert (group["tasks"], group["frames"][0]["function"]) == ("199", "crash")
    assert len(calls.noted("start")) == 297
