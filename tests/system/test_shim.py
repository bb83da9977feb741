"""halter shim, under the real launchers."""

import os
import signal
import subprocess

import pytest

from harness import SOURCE, is_alive, wait_for
from workloads import AWAIT_GO, go

LAUNCHERS = {
    "openmpi": ["mpiexec.openmpi", "--allow-run-as-root", "--oversubscribe",
                "--mca", "pml", "ob1", "--mca", "btl", "self,vader",
                "--mca", "odls_base_sigkill_timeout", "0"],
    "mpich": ["mpiexec.mpich", "-genv", "UCX_TLS", "sm,self"],
}
WAITER = f"echo begun; {AWAIT_GO}"


def begun(farm, *words, **options):
    """A shim with no launcher, once its rank has said that it has begun."""
    shim = farm.spawn_halter("shim", *words, **options)
    shim.wait_until(lambda: "begun" in shim.out, "the rank to begin")
    return shim


@pytest.mark.parametrize("mpi", LAUNCHERS)
def test_the_ranks_of_mpiexec_are_a_job(network, mpi):
    host = network.host("n1")
    host.execute(f"mpicc.{mpi}", "-g", "-o", "ring", SOURCE / "tests/system/programs/shim_ring.c")
    host.coordinator()
    launch = [*LAUNCHERS[mpi], "-n", 2, "halter", "shim"]

    together = [host.spawn(*launch, "--", "sh", "-c", f"echo {name}; exec ./ring") for name in "ab"]
    for name, launcher in zip("ab", together):
        result = launcher.wait(0)
        assert sorted(result.out.splitlines()) == [name, name, "rank 0 has 1", "rank 1 has 1"]
        job = result.err.split("this launch is job ")[1].split()[0]
        assert host.output(job).decode() == f"{name}\nrank 0 has 1\n{name}\nrank 1 has 1\n"
        assert host.column(job, "state") == ["succeeded"] * 2
    assert len(host.json("status")) == 2

    held = host.spawn(*launch, "--on-crash", "hold", "--", "./ring", "crash")
    held.wait_until(lambda: "to attach: halter debug 3.1" in held.err, "the crash to be held")
    assert "stumble" in host.halter("stacks", 3).out
    assert "stumble (nowhere=0x0)" in host.halter("debug", "3.1", "--batch", "-ex", "bt").out
    host.halter("release", "3.1")
    assert held.wait(None).returncode != 0 and "Segmentation fault" in held.out + held.err
    assert "stumble" in host.halter("wait", 3, status=139).err

    halted = host.spawn(*launch, "--debug", "--", "./ring")
    wait_for(lambda: "halter release 4" in halted.err and host.column(4, "state") == ["halted"] * 2,
             "the ranks to be halted")
    host.halter("cancel", 4)
    assert halted.wait(None).returncode != 0
    host.halter("wait", 4, status=130)
    wait_for(lambda: not host.agents() and not host.pids("halter-agent"), "the agents to go")


def test_ranks_may_differ_and_may_each_run_several_shims(network):
    host = network.host("n1")
    host.coordinator()
    twice = 'halter shim -- echo "first $0"; halter shim --env WHO="$0" -- printenv WHO; exit $1'
    host.execute(*LAUNCHERS["mpich"], "-n", 1, "sh", "-c", twice, "early", 0, ":",
                 "-n", 1, "sh", "-c", f"sleep 0.5; {twice}", "late", 7, status=7)
    assert host.output(1) == b"first early\nfirst late\n"
    assert host.output(2) == b"early\nlate\n"
    assert "launcher" in host.halter("retry", 1, status=125).err


def test_a_time_limit_saves_every_stack_before_the_launcher_kills_the_rest(network, program, limit):
    host = network.host("n1")
    limit.coordinator(host)
    shim = f"exec halter shim --timeout {limit.seconds} -- {program('cluster_hang')}"
    launcher = host.spawn(*LAUNCHERS["openmpi"], "-n", 1, "sh", "-c", shim, ":",
                          "-n", 1, "sh", "-c", f"{AWAIT_GO}; sleep 1; {shim}", env=limit.clock.env)
    launcher.wait_for_output("hanging on")
    go(host)
    launcher.wait_until(lambda: launcher.out.count("hanging on") == 2, "the late rank began")
    limit.run_out("last", host)
    assert launcher.wait(None).returncode != 0
    host.halter("wait", "last", status=124)
    assert [task["reason"] for task in host.tasks("last")] == ["timeout"] * 2
    stacks = host.halter("stacks", "last").out
    assert "wait_for_ever" in stacks and "[0-1]" in stacks, stacks


def test_srun_needs_no_set_up(slurm):
    job = slurm.submit("""
        srun halter shim -- sh -c 'echo "$SLURM_PROCID of one on $(hostname)"'
        srun halter shim -- sh -c 'trap "echo signalled" USR1; echo begun
                                   until [ -e go ]; do sleep 0.05; done; exit $SLURM_PROCID'
        echo "status $?"
    """, "--nodes=2", "--ntasks=2")
    output = slurm.wait_until(lambda: (text := slurm.output(job)).count("begun") == 2 and text,
                              "the second step")
    farm = output.split("halter stacks 2")[1].splitlines()[0].split()
    assert slurm.login.halter("output", 1, *farm).out == "0 of one on n1\n1 of one on n2\n"
    assert "[0-1]" in slurm.login.halter("stacks", 2, *farm).out
    slurm.login.execute("scancel", "--signal=USR1", f"{job}.1")
    slurm.wait_until(lambda: slurm.output(job).count("signalled") >= 2, "the signal")
    (slurm.login.cwd / "go").touch()
    output = slurm.wait(job)
    assert "status 1" in output and output.count("signalled") == 2


def test_what_the_launcher_gives_and_expects_passes_through(farm):
    farm.coordinator()
    report = ("cat; echo aside >&3; echo far >&77; echo $MINE {}; umask; ulimit -n; pwd;"
              " grep Cpus_allowed_list /proc/self/status; ls /proc/self/fd; echo oops >&2; exit 9")
    around = "umask 037; ulimit -Sn 99; MINE=1 taskset -c 0 {} bash -c '{}' 3>>3.txt 77>>77.txt"
    plain = farm.shell(around.format("", report), input="fed\n", status=9)
    shimmed = farm.shell(around.format("halter shim --", report), input="fed\n", status=9)
    assert shimmed.stdout == plain.stdout == farm.output(1)
    assert shimmed.err.endswith("oops\n") and farm.output(1, "--stderr") == b"oops\n"
    assert farm.path("3.txt").read_text() + farm.path("77.txt").read_text() == (
        "aside\naside\nfar\nfar\n")

    farm.halter("shim", "--", "sh", "-c", "kill -TERM $$", status=-signal.SIGTERM)
    assert "nonesuch" in farm.halter("shim", "--", "./nonesuch", status=127).err
    assert "time limit" in farm.halter("shim", "--timeout", "0.1", "--", "sleep", 99,
                                       status=124).err
    assert farm.shell("halter shim -- yes | head -n 1; echo ${PIPESTATUS[0]}").out == "y\n141\n"

    data = os.urandom(3 << 20)
    assert farm.halter("shim", "--max-output", "1M", "--", "cat", input=data).stdout == data
    assert farm.output("last") == data[:1 << 20]
    assert b"only the start of its stdout" in farm.output("last", "--log")

    shim = begun(farm, "--", "sh", "-c", f"trap 'exit 5' USR1; {WAITER}")
    shim.signal(signal.SIGUSR1)
    shim.wait(5)

    shim = begun(farm, "--", "sh", "-c", "setsid sleep 99 & echo begun $$ $!; wait")
    shim.signal(signal.SIGKILL)
    farm.halter("wait", "last", status=137)
    assert not any(is_alive(int(pid)) for pid in shim.out.split()[1:])

    assert "is no rank of" in farm.halter("shim", "--", "true", status=125, env={
        "OMPI_COMM_WORLD_RANK": 2, "OMPI_COMM_WORLD_SIZE": 2}).err
    assert "cannot tell which launch" in farm.halter("shim", "--", "true", status=125,
                                                     env={"PMIX_RANK": 0}).err
    assert "--retries" in farm.halter("shim", "--retries", 1, "--", "true", status=125).err


def test_nothing_that_befalls_the_coordinator_harms_the_run(farm, leases):
    coordinator = farm.coordinator("--lease", "1s", env=leases.env)
    shim = begun(farm, "--", "sh", "-c", f"{WAITER}; rm go; echo done")
    coordinator.kill()
    farm.path("go").touch()
    assert shim.wait(0).out == "begun\ndone\n"

    alone = farm.halter("shim", "--", "echo", "regardless")
    assert alone.out == "regardless\n" and "runs without the farm" in alone.err
    coordinator.start().wait_ready()
    farm.halter("wait", 1)
    assert farm.output(1) == b"begun\ndone\n"

    # It is given up for lost, and then writes more than its spool holds.
    shim = begun(farm, "--", "sh", "-c", f"{WAITER}; head -c 70M /dev/zero >&2",
                 stderr=subprocess.PIPE)
    [agent] = set(farm.pids("halter-agent")) - {shim.pid}
    farm.kill(agent, signal.SIGSTOP)
    with leases.running():
        assert farm.wait_for_state(2, "failed")["reason"] == "lost"
    farm.kill(agent, signal.SIGCONT)
    assert any(b"runs on without the farm" in line for line in shim.popen.stderr)
    farm.path("go").touch()
    with shim.popen.stderr as rest:
        assert rest.read() == bytes(70 << 20)
    shim.wait(0)
    assert farm.task(2)["attempts"] == 1
