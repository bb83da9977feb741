"""The coordinator dies and comes back. Nothing reruns, and nothing acknowledged is lost."""

import signal
import socket

import pytest

from harness import TIMEOUT, is_alive, wait_for
from harness.clock import HOUR
from workloads import (AWAIT_GO, COUNT_START, go, numbers, script, starts, wait_for_starts,
                       wait_until_frozen)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_job_carries_on_and_each_task_starts_once(farm, number):
    coordinator, _ = farm.start()
    farm.agent()
    run = farm.spawn_halter("run", "--keep-order", "--array", "0-599",
                            *script(COUNT_START, "echo {}"))
    for count in (100, 250, 400):
        wait_for_starts(farm, count)
        coordinator.restart(number)
    assert run.wait(0).stdout == numbers(0, 599)
    assert starts(farm) == list(range(600))


def test_an_acknowledged_submission_survives(farm):
    coordinator = farm.coordinator()
    job = farm.submit("--stdin", "-", "--", "wc", "-c", input=bytes(300_000))
    coordinator.restart()
    farm.agent()
    farm.halter("wait", job)
    assert farm.output(job) == b"300000\n"
    assert farm.submit("true") == job + 1


def test_a_task_that_ends_meanwhile_keeps_its_result_and_output(farm):
    coordinator, _ = farm.start()
    job = farm.submit(*script(COUNT_START, AWAIT_GO, "seq 200000", "exit 3"))
    pid = farm.wait_for_state(job, "running")["pid"]
    coordinator.kill()
    go(farm)
    wait_for(lambda: not is_alive(pid))
    coordinator.restart()
    farm.halter("wait", job, status=3)
    assert farm.output(job) == numbers(1, 200000)
    assert starts(farm) == [0]


def test_following_output_misses_and_repeats_no_byte(farm):
    coordinator, _ = farm.start()
    job = farm.submit(*script("i=0", "until [ -e go ]; do",
                              "  seq $((i + 1)) $((i + 5000)); i=$((i + 5000)); sleep 0.005",
                              "done", "echo $i > last"))
    follower = farm.spawn_halter("output", job, "--follow")
    for _ in range(4):
        seen = len(follower.stdout)
        follower.wait_until(lambda: len(follower.stdout) > seen + 50_000, "more output")
        coordinator.restart()
    go(farm)
    followed = follower.wait(0).stdout
    assert followed == numbers(1, int(farm.path("last").read_text()))
    assert farm.output(job) == followed


def test_an_outage_longer_than_the_lease_freezes_tasks_and_loses_no_work(farm, leases):
    coordinator = farm.coordinator("--lease", "1s", env=leases.env)
    farm.agent(slots=1)
    job = farm.submit(*script(COUNT_START, AWAIT_GO))
    pid = farm.wait_for_state(job, "running")["pid"]
    farm.agent()
    coordinator.kill()
    wait_until_frozen(pid)
    leases.skip(HOUR)
    go(farm)
    coordinator.restart()
    farm.halter("wait", job)
    assert starts(farm) == [0]


def test_a_coordinator_that_was_itself_stopped_blames_no_agent(farm, leases):
    coordinator = farm.coordinator("--lease", "1s", env=leases.env)
    farm.agent(slots=1)
    job = farm.submit(*script(COUNT_START, AWAIT_GO))
    pid = farm.wait_for_state(job, "running")["pid"]
    farm.agent()
    coordinator.signal(signal.SIGSTOP)
    wait_until_frozen(pid)
    leases.skip(HOUR)
    coordinator.signal(signal.SIGCONT)
    go(farm)
    farm.halter("wait", job)
    assert starts(farm) == [0]


def test_a_cancellation_reaches_an_agent_that_was_away(farm):
    coordinator, agent = farm.start()
    job = farm.submit("sleep", 99)
    pid = farm.wait_for_state(job, "running")["pid"]
    agent.signal(signal.SIGSTOP)
    coordinator.restart()
    farm.halter("cancel", job)
    coordinator.restart()
    agent.signal(signal.SIGCONT)
    farm.halter("wait", job, status=130)
    assert not is_alive(pid)


def test_an_agent_stays_debug_enabled(farm):
    coordinator, _ = farm.start()
    farm.halter("agents", "debug", "a1", "on")
    coordinator.restart()
    farm.wait_for_state(farm.submit("true"), "halted")


def test_a_local_farm_takes_back_the_agent_that_outlived_it(farm):
    job = farm.submit(*script(COUNT_START, AWAIT_GO))
    farm.wait_for_state(job, "running")
    [coordinator], [agent] = farm.pids("halter-coordinator"), farm.pids("halter-agent")
    farm.kill(coordinator)
    wait_for(lambda: not is_alive(coordinator))
    farm.halter("up")
    go(farm)
    farm.halter("wait", job)
    assert starts(farm) == [0]
    assert farm.pids("halter-agent") == [agent]
    farm.halter("down")
    wait_for(lambda: not farm.pids())


def test_a_local_farm_replaces_an_agent_that_dies(farm):
    job = farm.submit(*script(COUNT_START, '[ "$HALTER_ATTEMPT" = 2 ] || sleep 99'))
    wait_for_starts(farm, 1)
    farm.kill(*farm.pids("halter-agent"))
    farm.halter("wait", job)
    assert starts(farm) == [0, 0]


def test_a_journal_whose_end_is_zeroed_starts_from_the_last_whole_commit(farm):
    coordinator, agent = farm.start()
    farm.halter("run", "echo", "kept")
    agent.stop()
    journal = farm.dir / "farm.db-wal"
    farm.submit("echo", "torn")
    coordinator.kill()
    journal.write_bytes(journal.read_bytes()[:-3000] + bytes(3000))
    coordinator.restart()
    assert [job["id"] for job in farm.json("status")] == [1]
    assert farm.output(1) == b"kept\n"
    farm.agent()
    assert farm.halter("run", "echo", "more").out == "more\n"


def test_a_job_that_takes_the_number_of_one_rolled_back_runs_its_own_command(farm):
    coordinator, agent = farm.start()
    coordinator.stop()
    backup = (farm.dir / "farm.db").read_bytes()
    coordinator.restart()
    agent.wait_ready()
    farm.wait_for_state(farm.submit(*script("echo old", "sleep 99")), "running")
    agent.signal(signal.SIGSTOP)
    coordinator.stop()
    (farm.dir / "farm.db").write_bytes(backup)
    coordinator.restart()
    job = farm.submit("echo", "new")
    agent.signal(signal.SIGCONT)
    farm.halter("wait", job)
    assert (job, farm.output(job)) == (1, b"new\n")


def test_an_outage_behind_a_tunnel_is_not_taken_for_a_wrong_key(farm):
    """Like `ssh -L`, this accepts a connection before it knows that the far end is down."""
    farm.coordinator().stop()
    with socket.create_server(("127.0.0.1", 0)) as tunnel:
        tunnel.settimeout(TIMEOUT)
        port = tunnel.getsockname()[1]
        agent = farm.agent("--connect", f"127.0.0.1:{port}", ready=False)
        for _ in range(12):
            tunnel.accept()[0].close()
    assert agent.running and "no coordinator answers" in agent.log
    farm.coordinator("--listen", f"127.0.0.1:{port}")
    agent.wait_ready()


def crash_local_coordinator(farm):
    [coordinator] = farm.pids("halter-coordinator")
    farm.kill(coordinator)
    wait_for(lambda: not is_alive(coordinator))


def test_a_waiting_client_leaves_a_farm_that_was_set_up_by_hand_to_its_owner(farm):
    farm.halter("up", "--slots", 0)
    farm.agent()
    run = farm.spawn_halter("run", *script(COUNT_START, AWAIT_GO))
    wait_for_starts(farm, 1)
    crash_local_coordinator(farm)
    run.wait_for_output("waiting for the coordinator")
    farm.halter("up", "--slots", 0)
    go(farm)
    run.wait(0)
    assert list(farm.agents()) == ["a1"]


def test_down_stops_the_agent_of_a_farm_that_crashed(farm):
    farm.wait_for_state(farm.submit("sleep", 99), "running")
    crash_local_coordinator(farm)
    farm.halter("down")
    wait_for(lambda: not farm.pids())
    assert farm.task("last")["state"] == "waiting"


def test_up_applies_its_options_to_the_agent_that_it_finds(farm):
    def agents():
        return [(agent["slots"], agent["debug"]) for agent in farm.agents().values()]
    farm.halter("up", "--slots", 3)
    for options, expected in [(["--debug"], [(3, True)]), (["--slots", 1], [(1, False)]),
                              (["--slots", 0], [])]:
        crash_local_coordinator(farm)
        farm.halter("up", *options)
        wait_for(lambda: agents() == expected and len(farm.pids("halter-agent")) == len(expected))


def test_an_agent_that_is_told_to_leave_before_its_welcome_says_goodbye(farm, program):
    farm.halter("up")
    crash_local_coordinator(farm)
    slow = farm.with_env(**farm.preloading(program("slow_sends", "-shared", "-fPIC")))
    slow.halter("up", "--slots", 0)
    wait_for(lambda: not farm.pids("halter-agent"))
    assert farm.agents() == {}


def test_a_coordinator_takes_over_from_an_idle_farm_on_demand(farm):
    farm.halter("run", "true")
    farm.coordinator()
    assert farm.agents() == {} and len(farm.json("status")) == 1


def test_waiting_on_a_farm_that_is_just_being_restarted(farm):
    coordinator = farm.coordinator()
    job = farm.submit("true")
    coordinator.stop()
    assert "stopped" in farm.halter("wait", job, status=125).err
    waiting = farm.spawn_halter("wait", job)
    waiting.wait_for_output("is stopped")
    coordinator.start()
    farm.agent()
    waiting.wait(0)


@pytest.mark.parametrize("options", ["--slots 0", "--slots 3 --memory 4096 --debug --tag disk=ssd"])
def test_the_advice_for_a_stopped_farm_keeps_its_options(farm, options):
    farm.halter("up", *options.split(), "--listen", "127.0.0.2")
    farm.halter("down")
    advice = farm.halter("submit", "true", status=125).err
    assert f"`halter up --dir {farm.dir} --listen 127.0.0.2 {options}`" in advice


def test_a_job_on_a_stopped_farm_is_cancelled_without_running_any(farm):
    farm.halter("up", "--slots", 0)
    unwanted, _ = (farm.submit(*script(COUNT_START)) for _ in range(2))
    farm.halter("down")
    farm.halter("cancel", unwanted)
    wait_for(lambda: not farm.pids())
    assert [job["state"] for job in farm.json("status")] == ["cancelled", "waiting"]
    assert starts(farm) == []


def test_a_second_coordinator_is_refused(farm):
    farm.start()
    assert "already running" in farm.halter("coordinator", status=125).err
    assert farm.halter("run", "echo", "hi").out == "hi\n"
