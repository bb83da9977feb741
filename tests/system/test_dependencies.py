"""Tasks that wait for tasks, and jobs that wait for jobs; and running them again."""

import pytest

from harness import wait_for
from workloads import AWAIT_GO, COUNT_START, go, notes, script, starts, task_file, wait_for_starts

FAILS_UNTIL_FIXED = "echo try $HALTER_ATTEMPT; [ -e fixed ] || exit 3"


def shell(line="true", **terms):
    return {"command": ["sh", "-c", f"{COUNT_START}; {line}"], **terms}


def outcomes(farm, job):
    return [task["reason"] or task["state"] for task in farm.tasks(job)]


def order_of_starts(farm):
    return list(map(int, farm.path("starts").read_text().split()))


def test_a_graph_keeps_its_order_across_a_restart(farm):
    coordinator, _ = farm.start(slots=4)
    job = farm.submit(*task_file(farm, [
        shell(after=[2, 3]), shell(after=[0]), shell(AWAIT_GO, after=[4]), shell(after=[4]),
        shell(), shell()]))
    later = farm.submit("--after", job, *script("echo 9 >> starts"))
    wait_for(lambda: farm.status(job)["counts"]["succeeded"] == 3)
    wait_for_starts(farm, 4)
    coordinator.restart()
    assert f"task {job}.0 is waiting for task {job}.2" in farm.halter("status", job).out
    assert f"waiting for job {job}" in farm.halter("status", later).out
    assert farm.task(job, 1)["waits_for"] == f"task {job}.0"
    assert starts(farm) == [2, 3, 4, 5]
    go(farm)
    farm.halter("wait", later)
    assert order_of_starts(farm)[4:] == [0, 1, 9]


@pytest.mark.parametrize("tasks, options, complaint", [
    ([shell(), shell(after=[2], name="fit"), shell(after=[1])], [], "cycle"),
    ([shell(after=[0])], [], "cycle|itself"),
    ([shell(), shell(after=[7])], [], "7"),
    ([shell()], ["--after", 41], "no job 41"),
])
def test_what_could_never_run_is_refused(farm, tasks, options, complaint):
    refusal = farm.halter("submit", *options, *task_file(farm, tasks), status=125)
    assert any(word in refusal.err for word in complaint.split("|"))
    assert farm.halter("status", "last", status=None).returncode != 0
    assert starts(farm) == []


def test_a_failure_is_passed_down_and_a_retry_undoes_that(farm):
    coordinator, _ = farm.start()
    run = farm.halter("run", *task_file(farm, [
        shell(after=[1]), shell(after=[2]), shell(FAILS_UNTIL_FIXED), shell(),
        shell(after=[2, 5]), shell("exit 4", after=[3])]), status=None)
    job = farm.status("last")["id"]
    assert run.returncode in (3, 4)
    assert outcomes(farm, job) == ["dependency", "dependency", "exit", "succeeded", "dependency",
                                   "exit"]
    assert farm.task(job)["message"] == (
        f"it waited for task {job}.1, which could not run because task {job}.2 failed")
    assert farm.task(job)["attempts"] == 0
    assert f"waits for task {job}.1" in farm.halter("retry", f"{job}.0", status=125).err

    farm.path("fixed").touch()
    coordinator.restart()
    farm.halter("retry", f"{job}.2")
    farm.halter("wait", job, status=4)
    assert outcomes(farm, job) == ["succeeded"] * 4 + ["dependency", "exit"]
    assert starts(farm) == [0, 1, 2, 2, 3, 5]
    assert farm.output(f"{job}.2") == b"try 2\n"
    assert farm.output(f"{job}.2", "--attempt", 1) == b"try 1\n"


def test_cancelling_a_task_fails_those_that_wait_for_it(farm):
    farm.coordinator()
    job = farm.submit(*task_file(farm, [shell(), shell(after=[0]), shell(after=[1]), shell()]))
    farm.halter("cancel", f"{job}.0")
    assert outcomes(farm, job) == ["cancelled", "dependency", "dependency", "waiting"]
    assert "was cancelled" in farm.task(job, 2)["message"]
    farm.halter("retry", f"{job}.0")
    assert outcomes(farm, job) == ["waiting"] * 4
    farm.halter("cancel", job)
    assert outcomes(farm, job) == ["cancelled"] * 4


def test_a_graph_that_was_cancelled_unstarted_keeps_its_order_when_retried_in_parts(farm):
    coordinator = farm.coordinator()
    job = farm.submit(*task_file(farm, [shell(after=[task + 1]) for task in range(9)] + [shell()]))
    farm.halter("cancel", job)
    assert f"waits for task {job}.7" in farm.halter("retry", f"{job}.3-6", status=125).err
    farm.halter("retry", f"{job}.6-9")
    assert outcomes(farm, job) == ["cancelled"] * 6 + ["waiting"] * 4
    farm.halter("cancel", f"{job}.8")
    assert outcomes(farm, job)[5:] == ["cancelled", *["dependency"] * 2, "cancelled", "waiting"]
    farm.halter("retry", f"{job}.2-5,8")
    coordinator.restart()
    farm.agent()
    farm.halter("wait", job, status=130)
    assert order_of_starts(farm) == list(range(9, 1, -1))
    assert [task["attempts"] for task in farm.tasks(job)] == [0] * 2 + [1] * 8


def test_huge_jobs_fail_behind_a_failed_one_and_come_back(farm):
    coordinator, _ = farm.start()
    first = farm.submit(*script(AWAIT_GO, FAILS_UNTIL_FIXED))
    huge = farm.submit("--after", first, "--array", "0-9999999", *script(COUNT_START))
    last = farm.submit("--after", huge, "--", "echo", "never")
    waiter = farm.spawn_halter("wait", last)
    go(farm)
    assert waiter.wait().returncode != 0
    assert f"because job {first} did not succeed" in waiter.err
    assert farm.status(huge)["counts"]["failed"] == 10_000_000
    assert farm.task(huge, 9_999_999)["reason"] == "dependency"
    late = farm.halter("run", "--after", first, "--", "echo", "never", status=None)
    assert (late.returncode != 0, late.out) == (True, "")
    assert f"job {first}" in late.err
    assert f"halter retry {first}" in farm.halter("retry", huge, status=125).err

    farm.path("go").unlink()
    farm.path("fixed").touch()
    farm.halter("retry", first)
    farm.halter("retry", f"{huge}.500-502")
    coordinator.restart()
    assert outcomes(farm, f"{huge}.499-500") == ["dependency", "waiting"]
    go(farm)
    wait_for(lambda: farm.status(huge)["state"] == "failed")
    assert starts(farm) == [500, 501, 502]
    farm.halter("retry", f"{huge}.7")
    coordinator.restart()
    wait_for(lambda: farm.status(huge)["counts"]["succeeded"] == 4)
    assert starts(farm) == [7, 500, 501, 502]


def test_a_retry_changes_options_while_the_job_runs(farm):
    farm.start()
    farm.agent()
    job = farm.submit("--array", "0-1", "--agent", "a1", "--env", "A=1", "--env", "B=1", *script(
        f"[ {{}} = 1 ] || {AWAIT_GO}", "echo $A $B $HALTER_AGENT", "[ {} = 0 ] || [ $B = 2 ]"))
    waiter = farm.spawn_halter("wait", job)
    farm.wait_for_state(job, "failed", task=1)
    farm.halter("retry", job, "--env", "B=2", "--retries", 1)
    wait_for(lambda: farm.task(job, 1)["state"] == "succeeded")
    go(farm)
    assert waiter.wait().returncode == 0
    assert farm.output(job) == b"1 1 a1\n1 2 a1\n"

    farm.halter("run", "--agent", "a1", "--timeout", "0.05", *script(
        "[ $HALTER_AGENT = a2 ] && sleep 0.1 || sleep 60"), status=124)
    farm.halter("retry", "last", "--agent", "a2", "--timeout", 60)
    farm.halter("wait", "last")
    assert farm.task("last")["attempts"] == 2


def test_max_fails_names_the_failure_and_counts_afresh_at_a_retry(farm):
    farm.start()
    run = farm.halter("run", "--array", "0-999999", "--max-fails", 2, *script(
        COUNT_START,
        # Task 0 has counted its start before a failure cancels it.
        "until [ $(grep -cx 0 starts) -gt $(({} > 5)) ]; do sleep 0.02; done",
        "case {} in 0) sleep 60;; 3|5|8|9) kill -SEGV $$;; esac"), status=139)
    job = farm.status("last")["id"]
    assert f"{job}.3" in run.err and "SIGSEGV" in run.err
    assert "--max-fails" in notes(farm, job)
    assert starts(farm) == list(range(6))
    farm.halter("retry", f"{job}.0,6-99")
    wait_for_starts(farm, 11)
    farm.halter("wait", job, status=139)
    assert farm.status(job)["counts"]["failed"] == 4
    assert max(starts(farm)) == 9
