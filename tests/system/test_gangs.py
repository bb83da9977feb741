"""--mpi, as scheduling sees it: the ranks here speak no MPI."""

import os
import subprocess
from signal import SIGKILL, SIGTERM

import pytest

from crashing import SEGV
from harness import is_alive, wait_for
from workloads import AWAIT_GO


def ranks(count, script, *options):
    return ["--mpi", count, *options, "--", "sh", "-c", script]


def await_states(farm, job, *states):
    wait_for(lambda: farm.column(job, "state") == list(states), f"job {job} to be {states}")


@pytest.fixture
def pair(limit):
    """A coordinator, an agent with two slots and one with one."""
    return limit.coordinator(), limit.agent(slots=2), limit.agent(slots=1)


@pytest.fixture
def peer(farm, program):
    os.mkfifo(farm.cwd / "line")
    return program("gang_peer")


def test_ranks_start_together_and_only_the_first_has_stdin(farm, pair):
    blocker = farm.submit("--agent", "a2", "--", "sh", "-c", AWAIT_GO)
    farm.wait_for_state(blocker, "running")
    script = 'echo "$HALTER_TASK $HALTER_AGENT $(cat)"'
    job = farm.submit(*ranks(3, script, "--stdin", "-"), input="input")
    assert "room for all of its ranks at once" in farm.halter("status", job).out
    assert farm.column(job, "attempts") == [0, 0, 0]
    (farm.cwd / "go").touch()
    farm.halter("wait", job)
    assert farm.output(job) == b"0 a1 input\n1 a1 \n2 a2 \n"

    threads = ranks(1, "echo $OMP_NUM_THREADS $HALTER_CPUS", "--threads", 2)
    assert farm.halter("run", *threads).out == "2 2\n"
    assert farm.halter("run", *threads, env={"OMP_NUM_THREADS": 7}).out == "7 2\n"

    for options, why in [(["--array", "0-3"], "be an array"), (["--open"], "be open"),
                         (["--each-line", "-"], "cannot go with --each-line"),
                         (["--max-running", 1], "how many tasks run at once")]:
        assert why in farm.halter("submit", *ranks(2, "true", *options), status=125).err
    assert "only the ranks" in farm.halter("run", "--oversubscribe", "--", "true", status=125).err
    assert "room for 3 (use --oversubscribe" in farm.halter("submit", *ranks(4, "true")).err


def test_an_on_demand_farm_refuses_more_ranks_than_it_has_slots(farm):
    count = os.cpu_count() + 1
    script = "grep Cpus_allowed_list /proc/self/status"
    refusal = farm.halter("run", *ranks(count, script), status=126).err
    assert refusal.count("use --oversubscribe") == 1
    farm.halter("retry", "last", "--oversubscribe")
    farm.halter("wait", "last")
    assert farm.output("last") == farm.shell(script).stdout * count


def test_two_agents_on_one_machine_bind_to_different_cores(network):
    farm = network.host("n1")
    # Cores are claimed by locks on /dev/null, which other tests' ranks would share.
    farm.shell("touch null && mount --bind null /dev/null")
    farm.coordinator()
    farm.agent(slots=1)
    farm.agent(slots=1)
    allowed = os.sched_getaffinity(0)
    script = ("grep Cpus_allowed_list /proc/self/status; touch $HALTER_JOB.$HALTER_TASK; "
              "until [ -e $HALTER_JOB.0 -a -e $HALTER_JOB.1 ]; do sleep 0.02; done")
    cores = set(map(int, farm.halter("run", *ranks(2, script)).out.split()[1::2]))
    assert len(cores) == min(2, len(allowed)) and cores <= allowed
    free = farm.halter("run", *ranks(2, script, "--env", "HYDRA_BINDING=none")).out
    assert free == farm.shell("grep Cpus_allowed_list /proc/self/status").out * 2


def test_the_rank_that_crashed_is_named_and_not_those_that_missed_it(farm, peer):
    farm.coordinator()
    for _ in range(2):
        farm.agent(slots=1)
    (farm.cwd / "crash").touch()
    result = farm.halter("run", "--mpi", 2, "--", peer, status=SEGV)
    assert "task 1.1 was killed by SIGSEGV" in result.err and "task 1.0" not in result.err
    assert [group["tasks"] for group in farm.json("crashes", 1)] == ["1"]
    assert farm.column(1, "state") == ["cancelled", "failed"]

    shown = farm.halter("debug", "1.1", "--batch", "-ex", "continue", "-ex", "backtrace",
                        stderr=subprocess.STDOUT).out
    assert "SIGSEGV" in shown and "gang_peer.c" in shown
    assert farm.column(2, "attempts") == [1, 1]


def test_a_gang_is_retried_and_cancelled_whole(farm, pair):
    script = f"""echo $HALTER_TASK.$HALTER_ATTEMPT
                 case $HALTER_TASK.$HALTER_ATTEMPT in
                 1.1) exit 3;; 1.2) {AWAIT_GO}; exit 3;;
                 2.[12]) touch said$HALTER_ATTEMPT; exec sleep 99;; esac"""
    run = farm.spawn_halter("run", *ranks(3, script, "--retries", 1))
    wait_for((farm.cwd / "said2").exists)
    await_states(farm, 1, "succeeded", "running", "running")
    (farm.cwd / "go").touch()
    result = run.wait(3)
    assert sorted(result.out.split()) == ["0.2", "1.2", "2.2"]
    assert result.err.count("does not count") == 1
    assert farm.column(1, "state") == ["succeeded", "failed", "cancelled"]
    farm.halter("retry", "1.1")
    farm.halter("wait", 1)
    assert farm.output(1) == b"0.3\n1.3\n2.3\n"

    job = farm.submit(*ranks(3, "exec sleep 99"))
    await_states(farm, job, "running", "running", "running")
    pids = farm.column(job, "pid")
    farm.halter("cancel", f"{job}.2")
    farm.halter("wait", job, status=130)
    assert not any(map(is_alive, pids))
    farm.halter("run", "--mpi", 3, "--", "no-such-program", status=127)


def test_a_gang_outlives_its_coordinator_and_is_rerun_for_a_lost_agent(farm, pair):
    coordinator, _, small = pair
    script = f"[ $HALTER_TASK = 0 ] || {AWAIT_GO}; echo $HALTER_ATTEMPT"
    job = farm.submit(*ranks(3, script))
    await_states(farm, job, "succeeded", "running", "running")
    survivor = farm.task(job, 1)["pid"]
    coordinator.restart()
    wait_for(lambda: all(agent["connected"] for agent in farm.agents().values()))
    assert is_alive(survivor)
    small.restart(SIGKILL)
    wait_for(lambda: farm.column(job, "attempts") == [2, 2, 2])
    assert not is_alive(survivor)
    (farm.cwd / "go").touch()
    farm.halter("wait", job)
    assert farm.output(job) == b"2\n2\n2\n"

    run = farm.spawn_halter("run", *ranks(3, "echo begun; exec sleep 99"))
    run.wait_for_output("begun\n" * 3)
    small.stop(SIGTERM)
    result = run.wait(status=125)
    assert result.out == "begun\n" * 3 and f"task {job + 1}.2 was lost" in result.err


@pytest.mark.parametrize("start", ['exec "{}"', '{{ "{}"; code=$?; sleep 0.3; exit $code; }}'])
def test_a_held_rank_keeps_the_others_and_stops_their_clocks(farm, pair, peer, limit, start):
    (farm.cwd / "crash").touch()
    script = f"[ $HALTER_TASK = 2 ] || {start.format(peer)}; {AWAIT_GO}; exit 4"
    job = farm.submit(*ranks(3, script, "--on-crash", "hold", *limit.option))
    await_states(farm, job, "running", "held", "running")
    (farm.cwd / "go").touch()
    await_states(farm, job, "running", "held", "failed")
    pair[0].restart()

    def is_blocked():  # the question follows any order about its clock
        return " main at " in farm.halter("stacks", f"{job}.0", status=None).out
    wait_for(is_blocked)
    limit.outlast()
    assert is_blocked() and farm.column(job, "state") == ["running", "held", "failed"]
    farm.halter("release", job)
    farm.halter("wait", job, status=SEGV)
    assert farm.column(job, "state") == ["cancelled", "failed", "cancelled"]


def test_every_ranks_stack_is_saved_at_the_time_limit(farm, pair, peer, limit):
    job = farm.submit("--mpi", 3, *limit.option, "--", peer)
    wait_for(lambda: farm.output(job) == b"waiting\n" * 3)
    limit.run_out(job)
    farm.halter("wait", job, status=124)
    assert farm.column("last", "reason") == ["timeout"] * 3
    stacks = farm.halter("stacks", "last").out
    assert "await_file" in stacks and "[0-2]" in stacks
