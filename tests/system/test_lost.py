"""Agents and keepers that die, stop or are cut off."""

import signal

import pytest

from harness import is_alive, process_state, wait_for
from workloads import (AWAIT_GO, COUNT_START, go, notes, numbers, script, starts, wait_for_starts,
                       wait_until_frozen)

# The first attempt runs until it is stopped. The second records what the first is doing by then.
LOOK_AT_PREDECESSOR = script(
    COUNT_START,
    'if [ "$HALTER_ATTEMPT" = 1 ]; then echo $$ > first; echo begun; exec sleep 99; fi',
    "cut -d ' ' -f 3 /proc/$(cat first)/stat")


def start_first_attempt(farm):
    job = farm.submit(*LOOK_AT_PREDECESSOR)
    wait_for(lambda: farm.output(job) == b"begun\n")
    return job, int(farm.path("first").read_text())


def test_a_stopped_agents_task_is_frozen_before_it_starts_elsewhere(farm, leases):
    farm.coordinator("--lease", "1s", env=leases.env)
    agent = farm.agent()
    job, first = start_first_attempt(farm)
    farm.agent()
    agent.signal(signal.SIGSTOP)
    with leases.running():
        farm.halter("wait", job)
    assert farm.output(job) == b"T\n"
    assert farm.output(job, "--attempt", 1) == b"begun\n"
    agent.signal(signal.SIGCONT)
    wait_for(lambda: not is_alive(first))
    wait_for(lambda: farm.agents().get("a1", {}).get("connected"))


@pytest.mark.parametrize("direction", ["to the coordinator", "to the agent"])
def test_cutting_one_direction_freezes_the_task_before_it_moves(network, direction, leases):
    hub, node = network.host("hub"), network.host("node")
    hub.coordinator("--lease", "1s", "--listen", hub.address, env=leases.env)
    node.agent()
    job, first = start_first_attempt(hub)
    hub.agent()
    network.drop(*((node, hub) if direction == "to the coordinator" else (hub, node)))
    with leases.running():
        hub.halter("wait", job)
    assert hub.output(job) == b"T\n"
    network.restore()
    wait_for(lambda: not is_alive(first))


def test_a_task_that_nobody_else_took_carries_on_when_its_agent_returns(farm, leases):
    farm.coordinator("--lease", "1s", env=leases.env)
    agent = farm.agent()
    job = farm.submit(*script(COUNT_START, "echo before", AWAIT_GO, "echo after"))
    pid = farm.wait_for_state(job, "running")["pid"]
    agent.signal(signal.SIGSTOP)
    with leases.running():
        farm.wait_for_state(job, "waiting")
    wait_until_frozen(pid)
    go(farm)
    agent.signal(signal.SIGCONT)
    farm.halter("wait", job)
    assert starts(farm) == [0]
    assert farm.output(job) == b"before\nafter\n"
    assert farm.task(job)["attempts"] == 1


def test_a_halted_task_stays_halted_through_a_freeze(farm, leases):
    coordinator = farm.coordinator("--lease", "1s", env=leases.env)
    agent = farm.agent("--debug")
    job = farm.submit("echo", "ran")
    before = farm.wait_for_state(job, "halted")
    coordinator.kill()
    agent.wait_for_output("frozen")
    coordinator.restart()
    agent.wait_ready()
    assert farm.task(job)["debug"] == before["debug"]
    assert process_state(before["pid"]) == "T"
    farm.halter("release", job)
    farm.halter("wait", job)
    assert farm.output(job) == b"ran\n"


def test_a_killed_agents_tasks_move_after_the_lease_without_spending_retries(farm, leases):
    farm.coordinator("--lease", "1s", env=leases.env)
    agent = farm.agent()
    job = farm.submit("--retries", 1, *script(
        COUNT_START, 'case $HALTER_ATTEMPT in 1) sleep 99;; 2) exit 1;; esac'))
    wait_for_starts(farm, 1)
    agent.kill()
    with leases.running():
        wait_for(lambda: not farm.agents())
    farm.agent()
    farm.halter("wait", job)
    assert (farm.task(job)["agent"], farm.task(job)["attempts"]) == ("a2", 3)


def test_status_says_that_an_agent_is_missing(farm):
    _, agent = farm.start()
    job = farm.submit("sleep", 99)
    farm.wait_for_state(job, "running")
    agent.kill()
    wait_for(lambda: "a1 is not connected" in notes(farm, job))
    assert not farm.agents()["a1"]["connected"]


@pytest.mark.parametrize("victim, lease", [("agent", "1s"), ("keeper", "60s")])
def test_no_requeue_fails_the_task_as_lost_and_keeps_its_output(farm, victim, lease, leases):
    farm.coordinator("--lease", lease, env=leases.env)
    farm.agent()
    job = farm.submit("--no-requeue", *script(COUNT_START, "echo so far", "sleep 99"))
    wait_for(lambda: farm.output(job) == b"so far\n")
    [pid] = farm.pids(f"halter-{victim}")
    farm.agent()
    farm.kill(pid)
    with leases.running():
        assert "lost" in farm.halter("wait", job, status=125).err
    task = farm.task(job)
    assert (task["state"], task["reason"], task["incomplete"]) == ("failed", "lost", True)
    assert farm.output(job) == b"so far\n"
    assert starts(farm) == [0]


def test_a_killed_keepers_tree_is_dead_before_the_task_runs_again(farm):
    farm.start()
    job = farm.submit(*script(
        'if [ "$HALTER_ATTEMPT" = 1 ]; then',
        "  setsid sh -c 'sleep 99 & echo $! > deep; wait' & echo ready; wait",
        "fi",
        "! kill -0 $(cat deep)"))
    wait_for(lambda: farm.path("deep").exists() and farm.path("deep").read_text())
    farm.kill(*farm.pids("halter-keeper"))
    farm.halter("wait", job)
    assert farm.task(job)["attempts"] == 2


def test_a_task_that_kills_whatever_runs_it_cannot_take_the_farm(farm):
    farm.start()
    run = farm.halter("run", "--keep-order", "--array", "0-99",
                      *script(COUNT_START, "[ {} != 50 ] || kill -9 $PPID", "echo {}"), status=125)
    assert farm.task("last", 50)["reason"] == "lost"
    assert starts(farm) == sorted([*range(100), 50, 50, 50, 50])
    assert run.stdout.replace(b"50\n", b"") == numbers(0, 49) + numbers(51, 99)


def test_the_tasks_beside_one_that_kills_its_agent_do_not_fail_with_it(farm):
    farm.halter("up", "--slots", 3)
    job = farm.submit("--array", "0-2", *script(
        COUNT_START,
        "if [ {} != 0 ]; then until [ -e go ]; do sleep 0.02; done; exit; fi",
        "[ $HALTER_ATTEMPT -lt 5 ] || touch go",
        "[ -e go ] || until [ $(wc -l < starts) -ge $((3 * HALTER_ATTEMPT)) ]; do sleep 0.02; done",
        "kill -9 $(cut -d ' ' -f 4 /proc/$PPID/stat); sleep 99"))
    farm.halter("wait", job, status=125)
    assert [task["state"] for task in farm.tasks(job)] == ["failed", "succeeded", "succeeded"]


@pytest.mark.parametrize("mark", [["debug", "a1", "on"], ["drain", "a1"]])
def test_an_agent_that_returns_after_its_lease_keeps_its_marks(farm, mark, leases):
    farm.coordinator("--lease", "1s", env=leases.env)
    agent = farm.agent()
    farm.wait_for_state(farm.submit("sleep", 99), "running")
    farm.halter("agents", *mark)
    agent.signal(signal.SIGSTOP)
    with leases.running():
        wait_for(lambda: not farm.agents())
    agent.signal(signal.SIGCONT)
    back = agent.wait_ready() and farm.agents()["a1"]
    assert (back["debug"], back["draining"]) == (mark[0] == "debug", mark[0] == "drain")


def test_a_task_cancelled_on_its_way_to_another_agent_keeps_its_output(farm):
    _, first = farm.start()
    job = farm.submit(*script("echo kept", "sleep 99"))
    wait_for(lambda: farm.output(job) == b"kept\n")
    second = farm.agent()
    second.signal(signal.SIGSTOP)
    first.stop()
    farm.halter("cancel", job)
    second.signal(signal.SIGCONT)
    farm.halter("wait", job, status=130)
    assert farm.output(job, "--attempt", 1) == b"kept\n"
    assert farm.task(job)["attempts"] == 2 or farm.output(job) == b"kept\n"


def test_a_closed_terminal_hands_work_back_too(farm):
    _, agent = farm.start()
    job = farm.submit("sleep", 99)
    farm.wait_for_state(job, "running")
    agent.stop(signal.SIGHUP).expect(0)
    assert farm.task(job)["state"] == "waiting"


def test_sigterm_hands_work_back_at_once_however_often(farm):
    farm.coordinator()
    job = farm.submit(*script(COUNT_START, AWAIT_GO))
    for count in range(1, 8):
        agent = farm.agent()
        wait_for_starts(farm, count)
        agent.stop().expect(0)
        assert farm.task(job)["state"] == "waiting"
        assert farm.agents() == {}
    go(farm)
    farm.agent()
    farm.halter("wait", job)
    assert not [path for path in farm.tmp.glob("halter-*/*") if not path.name.endswith("a8")]


def test_draining_moves_the_queue_and_reruns_nothing(farm):
    _, agent = farm.start()
    job = farm.submit("--array", "0-499", *script(COUNT_START))
    wait_for_starts(farm, 50)
    farm.halter("agents", "drain", "a1")
    agent.wait(0)
    farm.agent()
    farm.halter("wait", job)
    assert starts(farm) == list(range(500))


def test_two_live_agents_cannot_share_a_name(farm):
    farm.start()
    here = farm.halter("agent", "--name", "a1", status=125)
    elsewhere = farm.halter("agent", "--name", "a1", env={"TMPDIR": farm.cwd}, status=125)
    assert "already running" in here.err and "already connected" in elsewhere.err
    assert farm.halter("run", "printenv", "HALTER_AGENT").out == "a1\n"


def test_agents_without_names_each_get_one(farm):
    farm.coordinator()
    for env in ({}, {}, {"TMPDIR": farm.cwd}):
        farm.spawn_halter("agent", "--slots", 1, env=env)
    wait_for(lambda: len(farm.agents()) == 3)
