"""The report that every job has: its slots, waits, stragglers and critical path."""

import json
import signal
import time

import pytest

from harness import wait_for
from harness.clock import HOUR
from workloads import AWAIT_GO, COUNT_START, go, script, task_file, wait_for_starts


def report(farm, job, *options):
    return farm.halter("report", job, "--format", "json", *options).json()


def steps(schedule):
    return [(step["task"], step["attempt"]) for step in schedule["critical_path"]["steps"]]


def test_a_graph_has_its_chain_and_its_slots(farm):
    farm.start(slots=3)
    job = farm.submit("--retries", 1, *task_file(farm, [
        {"command": ["true"], "name": "fetch \x1b[31m\"", "cpus": 3},
        {"command": ["sh", "-c", f"{COUNT_START}; {AWAIT_GO}; [ $HALTER_ATTEMPT = 2 ]"],
         "after": [0], "cpus": 2, "name": "solve"},
        {"command": ["true"], "after": [0]},
        {"command": ["true"], "after": [1, 2]}]))
    wait_for_starts(farm, 1)
    farm.wait_for_state(job, "running", task=1)
    farm.wait_for_state(job, "succeeded", task=2)
    so_far = report(farm, job)["schedule"]
    assert (so_far["attempts"], so_far["counts"]["waiting"]) == (3, 1)

    def has_outlasted_its_sibling():
        return steps(report(farm, job)["schedule"]) == [(0, 1), (1, 1)]
    wait_for(has_outlasted_its_sibling)
    running = report(farm, job)["schedule"]
    last = running["critical_path"]["steps"][-1]
    assert last["outcome"] == "running"
    assert last["start"] + last["seconds"] == pytest.approx(running["seconds"])
    go(farm)
    farm.halter("wait", job)

    schedule = report(farm, job)["schedule"]
    path = schedule["critical_path"]["steps"]
    assert steps(schedule) == [(0, 1), (1, 1), (1, 2), (3, 1)]
    assert [(step["slots"], step["outcome"]) for step in path] == [
        (3, "succeeded"), (2, "failed"), (2, "succeeded"), (1, "succeeded")]
    for before, after in zip(path, path[1:]):
        assert after["ready"] == pytest.approx(before["start"] + before["seconds"])
    slots = schedule["slots"]
    assert (schedule["attempts"], schedule["repeated"], slots["peak"]) == (5, 1, 3)
    assert slots["wasted_seconds"] == pytest.approx(2 * path[1]["seconds"])
    assert sum(part["busy"] for part in slots["over_time"]) * schedule["seconds"] / 100 == \
        pytest.approx(slots["seconds"])

    text = farm.halter("report", job).out
    assert f"{job}.0 (fetch \\x1b[31m\")" in text and f"{job}.1 (solve)" in text
    events = json.loads(farm.halter("report", job, "--format", "perfetto").out)["traceEvents"]
    bars = [event for event in events if event["ph"] == "X"]
    assert sorted(bar["args"]["task"] for bar in bars) == [0, 0, 0, 1, 1, 1, 1, 2, 3]
    assert sum(bar["dur"] for bar in bars) / 1e6 == pytest.approx(slots["seconds"])
    assert [event["ph"] for event in events if event.get("cat") == "prerequisite"] == ["s", "f"] * 4
    refusal = farm.halter("report", job, "--format", "picl", status=125)
    assert "--trace" in refusal.err and refusal.out == ""


def test_waits_begin_when_a_task_could_have_started(farm, clock):
    _, agent = farm.start(slots=1)
    first = farm.submit(*script(COUNT_START, AWAIT_GO))
    second = farm.submit("--after", first, *script("[ -e fixed ]"))
    farm.wait_for_state(first, "running")
    wait_for_starts(farm, 1)
    agent.stop(signal.SIGTERM)
    ahead = clock("halter-agent", "halter-keeper", kind=time.CLOCK_REALTIME)
    ahead.skip(24 * HOUR)
    farm.agent(slots=1, env=ahead.env)
    wait_for_starts(farm, 2)
    go(farm)
    farm.halter("wait", second, status=1)
    ended = report(farm, second)["schedule"]["seconds"]
    farm.path("fixed").touch()
    farm.halter("retry", second)
    farm.halter("wait", second)

    lost = report(farm, first)["schedule"]
    assert (lost["attempts"], lost["lost"], lost["run_time"]["count"]) == (2, 1, 1)
    assert [each["name"] for each in lost["agents"]] == ["a1", "a2"]
    failed, retried = report(farm, second)["schedule"]["critical_path"]["steps"]
    assert 0 < failed["ready"] <= failed["start"]
    assert ended < HOUR, "the second agent's clock was believed"
    assert ended < retried["ready"] <= retried["start"]
    assert f"for job {first}" in farm.halter("report", second).out


def test_a_straggler_is_named_and_two_runs_are_compared(farm):
    farm.start(slots=2)
    even = farm.submit("--array", "0-9", "--", "true")
    job = farm.submit("--array", "0-9", *script("[ $HALTER_TASK = 7 ] || exit 0", AWAIT_GO))

    def is_named():
        found = report(farm, job)
        return [each["task"] for each in found["schedule"]["stragglers"]][:1] == [7] and any(
            each["text"].startswith(f"Task {job}.7 has run for") for each in found["findings"])
    wait_for(is_named)
    go(farm)
    farm.halter("wait", job)
    farm.halter("wait", even)
    changes = farm.halter("report", job, "--compare", even).out
    assert "median queue wait" in changes and "critical path" in changes


def test_calls_ranks_and_held_tasks_take_the_slots_that_they_had(farm, program):
    farm.start(slots=4)
    count = 9000  # more than a page of them
    calls = int(farm.execute(program("calls", halter=True), f"{count}*give:0",
                             env={"DIARY": farm.cwd / "diary"}).out)
    farm.halter("wait", calls)
    schedule = report(farm, calls)["schedule"]
    assert (schedule["attempts"], schedule["run_time"]["count"]) == (count, count)
    assert 1 <= schedule["slots"]["peak"] <= 4
    assert schedule["slots"]["seconds"] <= 4 * schedule["seconds"]

    farm.halter("run", "--mpi", 2, "--threads", 2,
                *script(COUNT_START, "until [ $(wc -l < starts) = 2 ]; do sleep 0.02; done"))
    assert report(farm, "last")["schedule"]["slots"]["peak"] == 4

    held = farm.submit("--array", "0-1", "--exclusive", "--on-crash", "hold",
                       *script("[ $HALTER_TASK = 1 ] || kill -SEGV $$"))
    farm.wait_for_state(held, "held")
    farm.wait_for_state(held, "succeeded", task=1)
    assert report(farm, held)["schedule"]["slots"]["peak"] == 4
    farm.halter("cancel", held)


def test_a_long_name_is_cut_between_characters(farm):
    farm.start()
    farm.halter("run", "--name", "a" + "é" * 70, "--", "true")
    assert farm.json("report", 1)["title"] == f"job 1 (a{'é' * 59}...)"
