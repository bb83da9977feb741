"""Tasks so quick that each waits at its keeper, behind the one before."""

import collections

from harness import wait_for
from wire import Peer
from workloads import AWAIT_GO, COUNT_START, go, script, starts, wait_for_starts


def test_each_runs_once_as_itself_among_slower_ones(farm):
    farm.start(slots=2)
    printed = farm.halter("run", "--array", "0-599", "--keep-order", *script(
        COUNT_START, "[ $(({} % 40)) != 39 ] || sleep 0.03", "echo {} $HALTER_TASK")).out
    assert printed.splitlines() == [f"{task} {task}" for task in range(600)]
    assert starts(farm) == list(range(600))


def test_the_one_behind_a_slow_task_can_be_cancelled(farm):
    farm.start(slots=1)
    job = farm.submit("--array", "0-199", *script(COUNT_START, f"[ {{}} != 100 ] || {AWAIT_GO}"))
    wait_for_starts(farm, 101)
    farm.halter("cancel", f"{job}.101")
    wait_for(lambda: farm.status(job)["counts"]["cancelled"] == 1)
    go(farm)
    farm.halter("wait", job, status=130)
    assert starts(farm) == [task for task in range(200) if task != 101]


def test_one_that_is_cancelled_without_an_attempt_never_ran(farm):
    farm.start(slots=2)
    for _ in range(10):
        before = collections.Counter(starts(farm))
        job = farm.submit("--array", "0-99999", *script(COUNT_START))
        wait_for_starts(farm, before.total() + 50)
        farm.halter("cancel", job)
        farm.halter("wait", job, status=130)
        ran = collections.Counter(starts(farm)) - before
        attempted = {task["id"] for task in farm.tasks(f"{job}.0-{max(ran)}") if task["attempts"]}
        assert set(ran.values()) == {1} and set(ran) <= attempted


def test_the_one_behind_a_task_that_kills_its_keeper_loses_no_attempt(farm):
    farm.start(slots=1)
    job = farm.submit("--array", "0-199", *script(
        "[ {}.$HALTER_ATTEMPT != 100.1 ] || { kill -9 $PPID; sleep 99; }"))
    farm.halter("wait", job)
    assert farm.column(job, "attempts") == [2 if task == 100 else 1 for task in range(200)]


def test_the_one_behind_a_task_does_not_start_after_a_curfew(farm, limit):
    limit.clock.stop()  # so no tick gives it back
    _, agent = limit.start(slots=1)
    farm.submit("--array", "0-199", *script(COUNT_START, f"[ {{}} -lt 100 ] || {AWAIT_GO}"))
    wait_for(lambda: max(starts(farm), default=0) >= 100, "the first slow task")
    before = starts(farm)
    with Peer(farm.client_access) as steward:
        steward.hello()
        assert "failure" not in steward.ask('request {id: 1 curfew: "time is up"}')
    agent.wait(0)
    assert starts(farm) == before
