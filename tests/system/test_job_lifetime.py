"""Jobs that stay open for more tasks, and jobs that end with their submitter."""

import signal

from harness import wait_for
from wire import Peer, protoc
from workloads import AWAIT_GO, COUNT_START, go, notes, script, starts, task_file, wait_for_starts


def adding(job, token, first, *records, close="false"):
    packed = " ".join('records: "{}"'.format("".join(
        f"\\{byte:03o}" for byte in protoc("encode", record.encode(), "Record")))
        for record in records)
    return (f'request {{id: 1 token: "{token}" extend '
            f"{{job: {job} first_task: {first} {packed} close: {close}}}}}")


def test_an_open_job_takes_tasks_until_it_is_closed(farm):
    coordinator, _ = farm.start()
    job = farm.submit("--open")
    waiter = farm.spawn_halter("wait", job)
    farm.halter("add", job, *script(COUNT_START))
    farm.halter("add", job, *script(COUNT_START, "exit 3"))
    farm.wait_for_state(job, "failed", task=1)
    coordinator.restart()
    assert "waiting for more tasks" in farm.halter("status", job).out
    command = {"command": ["sh", "-c", COUNT_START]}
    farm.halter("add", job, *task_file(farm, [{**command, "after": [task]} for task in (0, 1)]))
    farm.wait_for_state(job, "succeeded", task=2)
    assert farm.task(job, 3)["reason"] == "dependency"
    assert waiter.running
    farm.halter("close", job)
    assert waiter.wait().returncode == 3
    assert starts(farm) == [0, 1, 2]
    assert "closed" in farm.halter("add", job, "--", "true", status=125).err

    cancelled = farm.submit("--open")
    farm.halter("cancel", cancelled)
    farm.halter("wait", cancelled, status=130)


def test_an_addition_is_taken_once_and_whole_or_not_at_all(farm):
    coordinator = farm.coordinator()
    job = farm.submit("--open")
    true = r'arguments: "true\0"'
    request = adding(job, "one", 0, f"{true} after: 1", true)
    with Peer(farm.client_access) as peer:
        peer.hello()
        assert "count: 2" in peer.ask(request)
        assert "another client" in peer.ask(adding(job, "two", 0, true))
        assert "no such task" in peer.ask(adding(job, "two", 2, true, f"{true} after: 4"))
        assert "task 2 waits for task 3, which waits for task 2" in peer.ask(
            adding(job, "two", 2, f"{true} after: 3", f"{true} after: 2", close="true"))
    coordinator.restart()
    with Peer(farm.client_access) as peer:
        peer.hello()
        assert "count: 2" in peer.ask(request)
        assert "count: 3" in peer.ask(adding(job, "two", 2, true, close="true"))
    farm.agent()
    farm.halter("wait", job)
    assert len(farm.tasks(job)) == 3


def test_a_tethered_job_outlives_a_restart_but_not_its_submitter(farm, leases):
    coordinator = farm.coordinator("--lease", 1, env=leases.env)
    farm.agent(slots=4)
    task = script(COUNT_START, "until [ -e restarted ]; do sleep 0.05; done", "echo back", AWAIT_GO)
    runs = []
    for options in (["--tether"], ["--tether"], ["--tether"], []):
        runs.append(farm.spawn_halter("run", *options, *task))
        wait_for_starts(farm, len(runs))
    kept, killed_early, killed_late, untethered = runs

    def kill(run):
        farm.kill(run.pid, signal.SIGKILL)
        run.wait()

    kill(killed_early)
    coordinator.restart()
    farm.path("restarted").touch()
    for run in (kept, killed_late):
        run.wait_until(lambda: run.out == "back\n", "it was connected again")
    with leases.running():
        farm.halter("wait", 2, status=130)
        kill(untethered)
        kill(killed_late)
        farm.halter("wait", 3, status=130)
    assert "submitter had gone" in notes(farm, 3)
    wait_for(lambda: [farm.status(job)["state"] for job in (1, 4)] == ["running"] * 2)
    go(farm)
    assert kept.wait().returncode == 0
    farm.halter("wait", 4)
