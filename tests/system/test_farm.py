"""Starting, finding and stopping a farm, and looking after its agents and keys."""

import shutil
import socket

import pytest

from harness import BUILD, wait_for
from harness.clock import HOUR
from workloads import AWAIT_GO, go


def coordinators(farm):
    return farm.pids("halter-coordinator")


def slots(farm):
    return [agent["slots"] for agent in farm.json("agents") if agent["connected"]]


def wait_for_no_process(farm):
    wait_for(lambda: not farm.pids(), "every process to exit")


def test_a_submission_starts_a_farm_and_says_so_once(farm):
    first, second = (farm.halter("run", "echo", "hi") for _ in range(2))
    assert first.out == second.out == "hi\n"
    assert str(farm.dir) in first.err and second.err == ""


def test_the_default_folder_is_under_the_state_home(farm):
    farm = farm.with_env(HALTER_DIR=None)
    farm.halter("run", "true")
    assert len(list((farm.root / "state/halter").glob("*/client.access"))) == 1
    farm.halter("down")


def test_ten_racing_runs_share_one_farm(farm):
    runs = [farm.spawn_halter("run", "echo", number) for number in range(10)]
    assert [run.wait(0).out for run in runs] == [f"{number}\n" for number in range(10)]
    assert sum("started" in run.err for run in runs) == 1
    assert len(farm.json("status")) == 10 and len(slots(farm)) == 1
    wait_for(lambda: len(coordinators(farm)) == 1, "the losers to exit")


@pytest.mark.parametrize("words", ["status", "agents", "tasks 1", "output last", "wait 1"])
def test_reading_creates_no_farm(farm, words):
    assert "no farm" in farm.halter(*words.split(), status=125).err
    assert not farm.dir.exists() and not farm.pids()


def test_reading_a_stopped_farm_runs_nothing_and_leaves_no_process(farm):
    farm.halter("run", "echo", "kept")
    farm.halter("up", "--slots", 0)
    pending = farm.submit("touch", "ran")
    farm.halter("down")

    assert farm.output(1) == b"kept\n"
    farm.halter("wait", 1)
    farm.halter("cancel", 1)
    assert farm.task(pending)["state"] == "waiting"
    assert "stopped" in farm.halter("status").err and "stopped" in farm.halter("agents").err
    assert "stopped" in farm.halter("wait", pending, status=125).err
    wait_for_no_process(farm)
    assert not (farm.cwd / "ran").exists()

    farm.halter("up")
    farm.halter("wait", pending)
    assert (farm.cwd / "ran").exists()


def test_up_and_down_can_be_repeated(farm):
    assert "no farm" in farm.halter("down").err and not farm.dir.exists()
    assert farm.halter("up", "--slots", 3, "--debug").out == ""
    [agent] = farm.json("agents")
    assert (agent["slots"], agent["debug"], agent["connected"]) == (3, True, True)
    assert "already up" in farm.halter("up").err
    assert "--slots cannot take effect" in farm.halter("up", "--slots", 5, status=125).err
    assert farm.json("agents") == [agent]
    farm.halter("down")
    wait_for_no_process(farm)
    assert "no farm" in farm.halter("down").err


def test_up_replaces_an_on_demand_farm_only_when_it_is_idle(farm):
    job = farm.submit("sh", "-c", AWAIT_GO)
    assert "on demand" in farm.halter("up").err
    farm.halter("up", "--slots", 5, status=125)
    go(farm)
    farm.halter("wait", job)
    farm.halter("up", "--slots", 5)
    assert slots(farm) == [5] and farm.task(job)["attempts"] == 1


def test_up_names_a_port_that_is_taken(farm):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = "127.0.0.1:%d" % taken.getsockname()[1]
        assert address in farm.halter("up", "--listen", address, status=125).err
    wait_for_no_process(farm)


@pytest.mark.parametrize("how", ["stopped", "killed", "listened"])
def test_a_managed_folder_never_gets_a_local_agent(farm, how):
    if how == "listened":
        farm.halter("up", "--listen", "127.0.0.1")
        farm.halter("down")
    elif how == "stopped":
        farm.coordinator().stop().expect(0)
    else:
        farm.coordinator().kill()
    assert "not running" in farm.halter("run", "touch", "ran", status=125).err
    wait_for_no_process(farm)
    assert not (farm.cwd / "ran").exists()


def test_a_missing_coordinator_is_reported_with_its_address(farm):
    farm.coordinator().stop()
    assert "127.0.0.1:" in farm.halter("status", "--access", farm.client_access, status=125).err


def test_access_files_join_agents_and_clients_without_the_folder(farm):
    farm.coordinator()
    for name in ("agent.access", "client.access"):
        shutil.copy(farm.dir / name, farm.cwd)
    remote = farm.with_env(HALTER_DIR=None)
    remote.spawn_halter("agent", "--name", "far", env={"HALTER_ACCESS": "agent.access"})
    assert remote.halter("run", "printenv", "HALTER_AGENT",
                         env={"HALTER_ACCESS": "client.access"}).out == "far\n"
    assert "agent" in remote.halter("status", "--access", "agent.access", status=125).err


def test_connect_overrides_the_advertised_address(farm):
    farm.halter("up", "--listen", "127.0.0.2", "--advertise", "127.0.0.3", "--slots", 0)
    assert "127.0.0.3" in farm.client_access.read_text()
    assert farm.json("status", "--access", farm.client_access, "--connect", "127.0.0.2") == []


def test_a_rotated_key_is_refused_and_told_so(farm):
    farm.start()
    shutil.copy(farm.client_access, farm.cwd / "old.access")
    agents_key = farm.agent_access.read_text()
    farm.halter("keys", "rotate", "client")
    assert "key" in farm.halter("status", "--access", "old.access", status=125).err
    assert farm.agent_access.read_text() == agents_key
    assert farm.halter("run", "echo", "hi").out == "hi\n"


def test_marking_an_agent_says_which_tasks_go_there(farm):
    farm.start()
    farm.agent()
    assert "--debug or --agent a1" in farm.halter("agents", "debug", "a1", "on").err
    assert farm.halter("run", "printenv", "HALTER_AGENT").out == "a2\n"
    assert "every job" in farm.halter("agents", "debug", "a2", "on").err
    farm.wait_for_state(farm.submit("true"), "halted")
    farm.halter("agents", "debug", "a1", "off")
    assert {name: agent["debug"] for name, agent in farm.agents().items()} == {
        "a1": False, "a2": True}


def test_a_drained_agent_finishes_its_task_and_leaves(farm):
    _, agent = farm.start()
    job = farm.submit("sh", "-c", AWAIT_GO)
    farm.wait_for_state(job, "running")
    farm.halter("agents", "drain", "a1")
    assert "draining" in farm.halter("agents").out
    go(farm)
    agent.wait(0)
    assert farm.task(job)["state"] == "succeeded"


def test_an_on_demand_farm_exits_when_idle_and_keeps_its_history(farm, clock):
    idleness = clock("halter-coordinator")
    farm.execute(BUILD / "libexec/halter/halter-coordinator", "--background", "--on-demand",
                 env=idleness.env)
    [coordinator] = coordinators(farm)
    job = farm.submit("sh", "-c", f"{AWAIT_GO}; echo kept")
    farm.wait_for_state(job, "running")
    idleness.skip(HOUR)
    go(farm)
    assert farm.halter("wait", job).err == "" and farm.task(job)["attempts"] == 1
    assert coordinators(farm) == [coordinator]

    wait_for(lambda: idleness.skip(HOUR) or not farm.pids(), "the idle farm to exit")
    assert farm.output(job) == b"kept\n"
    assert farm.submit("true") == job + 1


def test_forget_needs_no_running_farm(farm):
    farm.halter("run", "true")
    farm.halter("down")
    farm.halter("forget", 1)
    assert farm.json("status") == []
