"""Which agent gets which task, and when."""

import collections
import time

import pytest

from harness import SANITIZERS, wait_for
from workloads import AWAIT_GO, COUNT_START, go, notes, script, starts, task_file, wait_for_starts


def agents_of(farm, job):
    return collections.Counter(task["agent"] for task in farm.tasks(job))


def test_tasks_spread_over_free_slots(farm):
    farm.start()
    farm.agent()
    job = farm.submit("--array", "0-1", *script(COUNT_START, AWAIT_GO))
    wait_for_starts(farm, 2)
    go(farm)
    farm.halter("wait", job)
    assert agents_of(farm, job) == {"a1": 1, "a2": 1}


def test_tasks_queued_behind_a_slow_one_go_to_a_free_agent(farm):
    farm.start(slots=1)
    job = farm.submit("--array", "0-99", *script(COUNT_START, f"[ {{}} != 40 ] || {AWAIT_GO}"))
    wait_for_starts(farm, 41)
    farm.agent(slots=1)
    wait_for(lambda: farm.status(job)["counts"]["succeeded"] == 99)
    go(farm)
    farm.halter("wait", job)
    assert starts(farm) == list(range(100))


def test_a_new_job_does_not_wait_for_a_long_one_to_end(farm):
    farm.start(slots=1)
    long = farm.submit("--array", "0-9999999", "true")
    assert farm.halter("run", "echo", "my turn").out == "my turn\n"
    farm.halter("cancel", long)
    farm.halter("wait", long, status=130)


def test_an_array_keeps_to_its_limit(farm):
    farm.start(slots=4)
    farm.halter("run", "--array", "0-19%2", *script(
        "mkdir running.{}", "[ $(ls -d running.* | wc -l) -le 2 ] && sleep 0.02; ok=$?",
        "rmdir running.{}", "exit $ok"))


def test_a_job_that_waits_for_one_agent_holds_up_no_other(farm):
    farm.start(slots=1)
    farm.agent(slots=1)
    pinned = [farm.submit("--agent", "a1", *script(AWAIT_GO)) for _ in range(3)]
    farm.halter("run", "--array", "0-49", "true")
    go(farm)
    for job in pinned:
        farm.halter("wait", job)


def test_machine_variables_are_the_agents_except_on_demand(farm):
    def seen(gpu):
        return farm.halter("run", "printenv", "HIP_VISIBLE_DEVICES",
                           env={"HIP_VISIBLE_DEVICES": gpu}).out
    assert (seen(0), seen(1)) == ("0\n", "1\n")
    farm.halter("up", env={"HIP_VISIBLE_DEVICES": 7})
    assert seen(0) == "7\n"


def test_more_slots_than_descriptors_are_throttled(farm):
    farm.coordinator()
    # Hundreds of sanitized keepers, all busy, would starve the tests that run beside this one.
    limit, slots = (96, 150) if SANITIZERS else (512, 600)
    agent = farm.spawn("sh", "-c", f"ulimit -n {limit}; exec halter agent --slots {slots}")
    wait_for(farm.agents)
    assert "limit on open files" in agent.err
    run = farm.halter("run", "--array", "1-5000", "--", "sh", "-c", "exit 1", status=1, timeout=110)
    assert "5000" in run.err
    assert farm.status("last")["counts"]["failed"] == 5000
    assert agent.running


# ---- An agent on which a job cannot start

@pytest.fixture
def instant(clock):
    """For an agent whose tasks end in no time. A slow exit 127 is not a failure to start."""
    date = clock("halter-keeper", kind=time.CLOCK_REALTIME)
    date.stop()
    return date.env


BROKEN_ON_A1 = {
    "exit 127": '[ "$HALTER_AGENT" != a1 ] || exit 127',
    "exit 126": '[ "$HALTER_AGENT" != a1 ] || exit 126',
}


@pytest.mark.parametrize("failure", BROKEN_ON_A1)
def test_a_broken_agent_stops_getting_the_job(farm, instant, failure):
    farm.coordinator()
    farm.agent(env=instant)
    farm.agent()
    run = farm.halter("run", "--array", "0-39", *script(
        COUNT_START, '[ "$HALTER_AGENT" != a1 ] || touch go', BROKEN_ON_A1[failure], AWAIT_GO,
        "sleep 0.05", "echo {}"))
    assert sorted(map(int, run.out.split())) == list(range(40))
    assert agents_of(farm, "last") == {"a2": 40}
    assert len(starts(farm)) < 50
    assert "a1 no longer gets this job" in farm.halter("status", "last").out + notes(farm, "last")
    assert farm.halter("run", "--agent", "a1", "echo", "other jobs").out == "other jobs\n"


def test_an_agent_that_lacks_a_library_is_named(farm, network, instant):
    library = farm.path("lib/libneeded.so")
    library.parent.mkdir()
    farm.execute("gcc", "-shared", "-x", "c", "-o", library, "-",
                 input="int needed(void) { return 0; }")
    farm.execute("gcc", "-x", "c", "-", "-o", "app", "-Llib", "-lneeded",
                 f"-Wl,-rpath,{library.parent}",
                 input="int needed(void); int main(void) { return needed(); }")
    hub, bare = network.host("hub"), network.host("bare")
    network.hide(bare, library.parent)
    hub.coordinator("--listen", hub.address)
    bare.agent(name="bare", env=instant)
    hub.agent(name="whole")
    hub.halter("run", "--array", "0-99", "--", "./app")
    assert agents_of(hub, "last") == {"whole": 100}
    assert "bare no longer gets" in notes(hub, "last")


def test_a_job_that_cannot_start_anywhere_fails_promptly(farm):
    farm.start()
    farm.agent()
    farm.halter("run", "--array", "0-49", "--", "./no-such-program", status=127)
    assert {(task["reason"], task["attempts"]) for task in farm.tasks("last")} == {("start", 1)}
    assert notes(farm, "last") == ""


def test_one_bad_task_does_not_cost_the_job_an_agent(farm):
    farm.start(slots=1)
    farm.agent(slots=1)
    job = farm.submit("--open", "--each-line", "-", "--", "sh", "-c", "exit $HALTER_INPUT",
                      input="127\n0\n")
    farm.wait_for_state(job, "succeeded", task=1)
    farm.wait_for_state(job, "failed", task=0)
    meet = script("touch $HALTER_AGENT", "until [ -e a1 -a -e a2 ]; do sleep 0.05; done")
    for _ in range(2):
        farm.halter("add", job, *meet)
    farm.halter("close", job)
    farm.halter("wait", job, status=127)
    assert farm.column(job, "state") == ["failed"] + ["succeeded"] * 3
    assert notes(farm, job) == ""


# ---- Priorities and needs

def test_a_higher_priority_passes_tasks_that_are_queued(farm):
    coordinator, _ = farm.start(slots=1)
    low = farm.submit("--array", "0-59", *script(COUNT_START, f"[ {{}} != 30 ] || {AWAIT_GO}"))
    wait_for_starts(farm, 31)
    farm.submit("--priority", -1, *script("echo 101 >> starts"))
    farm.submit("--priority", 5, "--array", "0-1", *script("echo 100 >> starts"))
    wait_for(lambda: "higher priority" in farm.task(low, 31)["waits_for"])
    coordinator.restart()
    go(farm)
    farm.halter("wait", 2)
    order = farm.path("starts").read_text().split()
    assert (order[30:33], order[-1], len(order)) == (["30", "100", "100"], "101", 63)


def test_large_tasks_finish_in_a_flood_of_small_ones(farm):
    farm.start("--memory", "4G", slots=3)
    flood = farm.submit("--array", "0-9999999", "--memory", "1G", *script(
        "touch small.{}", "sleep 0.0$(( {} % 3 + 1 ))", "rm small.{}"))
    wait_for(lambda: farm.status(flood)["counts"]["succeeded"] > 3)
    for needs in (["--cpus", 3], ["--exclusive"], ["--memory", "4G"]):
        farm.halter("run", *needs, "--array", "0-1", *script("sleep 0.03; ! ls small.*"))
    farm.halter("cancel", flood)


def test_what_is_taken_is_not_given_again_after_a_restart(farm):
    coordinator, _ = farm.start("--memory", "4G", "--gpus", 2, "--tag", "disk=ssd", slots=4)
    task = script(COUNT_START, AWAIT_GO, "echo $CUDA_VISIBLE_DEVICES")
    gpus = farm.submit("--array", "0-2", "--gpus", 1, "--require", "disk=ssd", *task)
    memory = farm.submit("--array", "0-1", "--memory", "3G", *task)
    limited = farm.submit("--array", "0-1%1", *task)
    wait_for_starts(farm, 4)
    coordinator.restart()
    agent = wait_for(lambda: farm.agents()["a1"]["connected"] and farm.agents()["a1"])
    assert (agent["busy"], agent["busy_gpus"], agent["busy_memory"]) == (4, 2, 3 << 30)
    assert farm.task(gpus, 2)["waits_for"] == "a free GPU"
    assert "waiting for 3 GiB of free memory" in farm.halter("status", memory).out
    assert "(%1)" in farm.task(limited, 1)["waits_for"]
    assert len(starts(farm)) == 4
    go(farm)
    for job in (gpus, memory, limited):
        farm.halter("wait", job)
    assert sorted(farm.output(f"{gpus}.0-1").split()) == [b"0", b"1"]


def test_a_task_that_fits_nowhere_says_so_and_holds_up_nothing(farm):
    farm.start()
    true = {"command": ["true"]}
    job = farm.submit(*task_file(
        farm, [{**true, "cpus": 3}, {**true, "require": "os=el9"}, *[true] * 20]))
    assert "the most that any has is 2 slots" in notes(farm, job)
    assert "none has the tag os=el9" in notes(farm, job)
    assert "no agent has 3 cpus" in farm.task(job)["waits_for"]
    wait_for(lambda: farm.status(job)["counts"]["succeeded"] == 20)
    farm.agent("--tag", "os=el9", slots=3)
    farm.halter("wait", job)
    assert agents_of(farm, f"{job}.0-1") == {"a2": 2}
