"""Real MPI programs under `halter run --mpi`, with both of Debian's MPIs.

HALTER_MPI_LONG=1 goes up to 64 ranks, and makes 50 runs in a row.
"""

import os
import re
import signal
from pathlib import Path

import pytest

from harness import SOURCE, process_state, wait_for
from mpi import (each_mpi, greetings, one_host, run, several_hosts, subject, variables,
                 wrapper_flags)

LONG = bool(os.environ.get("HALTER_MPI_LONG"))
MELT = "/usr/share/lammps/examples/melt/in.melt"

# What a shell has that was started by srun, by mpirun and by mpiexec.
OUTER = {"SLURM_JOBID": 5, "SLURM_NODELIST": "c1", "SLURM_STEP_ID": 0, "SLURM_PROCID": 7,
         "PMI_FD": 9, "PMI_RANK": 7, "PMI_PORT": "c1:1", "PMIX_RANK": 7, "PMIX_NAMESPACE": "outer",
         "PMIX_GDS_MODULE": "ds21", "OMPI_MCA_ess": "^singleton", "OMPI_MCA_orte_launch": 1,
         "OMPI_MCA_ess_base_vpid": 7, "OMPI_MCA_pmix": "s2"}


@each_mpi
@pytest.mark.timeout(600)
def test_on_one_agent(network, program, mpi):
    host, _ = one_host(network)
    for ranks in (1, 2, 3, 8, 17, 32, 64) if LONG else (1, 6):
        run(host, ranks, subject(program, mpi), timeout=300)
        assert host.output("last").decode() == greetings(ranks)

    # Twice, under a script with descriptors of its own, from within other launchers.
    run(host, 2, "sh", "-c", 'exec 3>&1 4>&1; "$0"; "$0"; echo done', subject(program, mpi),
        options=["--env=SLURM_NODELIST=c1", "--env=SLURM_JOBID=5"], env=OUTER)
    assert host.output("last.1") == b"rank 1 of 2, sum 1, 2 here\n" * 2 + b"done\n"

    closing = "import subprocess, sys; subprocess.run(sys.argv[1], close_fds=True, check=True)"
    run(host, 2, "/usr/bin/python3", "-c", closing, subject(program, mpi))
    assert host.output("last").decode() == greetings(2)

    fortran = program("mpi_fortran", *wrapper_flags("mpif90", mpi))
    assert run(host, 3, fortran).out == "sum 3\n"
    assert "called MPI_Abort with code 5" in run(host, 2, fortran, "abort", status=5).err


@each_mpi
@pytest.mark.timeout(900)
def test_on_several_hosts(network, program, mpi):
    blocks = (2, 1, 1)
    head, _, _ = several_hosts(network, *blocks)
    for _ in range(50 if LONG else 3):
        run(head, 4, subject(program, mpi))
        assert head.output("last").decode() == greetings(*blocks)
    if LONG:
        run(head, 64, subject(program, mpi), timeout=600)
        assert head.output("last").decode() == greetings(32, 16, 16)


@each_mpi
def test_two_agents_on_a_machine_with_no_network(network, program, mpi):
    host = network.host("n1")
    host.execute("ip", "link", "set", "eth0", "down")
    host.start(slots=2)
    host.agent(slots=2)
    run(host, 4, subject(program, mpi))
    assert host.output("last").decode() == greetings(2, 2)


def test_lammps_and_netpipe_across_hosts(network):
    def thermodynamics(result):
        return re.search(r"^ *Step.*?(?=^Loop time)", result.out, re.DOTALL | re.MULTILINE)[0]

    head, _, _ = several_hosts(network, 2, 2)
    melt = ("lmp", "-in", MELT, "-log", "none")
    expected = thermodynamics(head.execute("mpirun.openmpi", "--allow-run-as-root",
                                           "--oversubscribe", "-n", 4, *melt))
    assert "1.6645597" in expected
    assert thermodynamics(run(head, 4, *melt)) == expected
    assert len({task["agent"] for task in head.tasks("last")}) == 2

    for netpipe in "NPopenmpi", "NPmpich2":
        run(head, 2, netpipe, "-u", 65536, "-n", 2, "-p", 0, "-o", netpipe,
            options=["--threads=2"])
        assert len({task["agent"] for task in head.tasks("last")}) == 2
        assert head.path(netpipe).read_text().splitlines()[-1].split()[0] == "65536"


def test_interpreters_load_their_mpi_late(network):
    host, _ = one_host(network)
    script = "from mpi4py import MPI; w = MPI.COMM_WORLD; print(w.allgather(w.rank))"
    assert run(host, 2, "/usr/bin/python3", "-c", script).out == "[0, 1]\n" * 2
    script = ("import ctypes; mpi = ctypes.CDLL('libmpich.so.12'); mpi.MPI_Init(None, None);"
              "print(mpi.MPI_Finalize())")
    assert run(host, 2, "/usr/bin/python3", "-c", script).out == "0\n" * 2


def test_the_example(network):
    host, _ = one_host(network)
    host.execute("mpicc.mpich", "-g", "-Wall", "-Werror", "-o", "heat",
                 SOURCE / "examples/mpi/heat.c")
    expected = host.execute("mpiexec.mpich", "-n", 1, "./heat").out
    assert expected.startswith("the rod's mean") and run(host, 1, "./heat").out == expected
    assert run(host, 4, "./heat", "0.6", status=3).out.endswith("is colder than ice\n")


def test_the_users_settings_win(network):
    host, _ = one_host(network, slots=1)
    show = ("sh", "-c",
            'echo "${OMPI_MCA_mpi_yield_when_idle-unset} ${OMPI_MCA_opal_signal-unset}"')
    assert run(host, 2, *show).out == "1 \n" * 2
    parameters = Path(host.env["HOME"], ".openmpi/mca-params.conf")
    parameters.parent.mkdir()
    parameters.write_text("opal_signal = 11\n")
    assert run(host, 2, *show, env={"OMPI_MCA_mpi_yield_when_idle": 0}).out == "0 unset\n" * 2


def test_crowded_mpich_ranks_yield_as_they_start_and_no_longer(network, program):
    host, _ = one_host(network, slots=1)
    starter = program("mpi_start", *wrapper_flags("mpicc", "mpich"))
    allowed = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) <= 2
    yielded, spun = (f"{how}, handler kept, 0 signals\n" * 2 for how in ("yielded", "spun"))
    assert run(host, 2, starter).out in ([yielded] if allowed else [yielded, spun])
    assert run(host, 2, starter, "own").out == spun
    assert run(host, 2, starter, env={"HALTER_MPI_YIELD": 0}).out == spun


@each_mpi
def test_start_and_end_survive_the_coordinator(network, program, mpi):
    head, coordinator, hosts = several_hosts(network, 1, 1)
    job = head.submit("--mpi", 2, "--", "sh", "-c",
                      'until [ -e start ]; do sleep 0.01; done; exec "$@"',
                      "-", subject(program, mpi), "wait", "end")
    pids = [head.wait_for_state(job, "running", rank)["pid"] for rank in (0, 1)]

    # Their parts are sent to a coordinator that never passes them on.
    coordinator.signal(signal.SIGSTOP)
    head.path("start").touch()
    wait_for(lambda: all("libmpi" in Path(f"/proc/{pid}/maps").read_text() and
                         process_state(pid) == "S" for pid in pids),
             "the ranks to wait in MPI_Init")
    coordinator.restart()
    wait_for(lambda: head.output(job).decode() == greetings(1, 1), "the ranks to greet")

    # The last barrier is reached while one agent has no connection.
    network.cut(hosts[1], head)
    head.path("end").touch()
    coordinator.restart()
    network.restore()
    head.halter("wait", job)
    assert [task["attempts"] for task in head.tasks(job)] == [1, 1]


def test_pmix_is_started_on_demand_and_admits_no_other_user(network, program):
    host, _ = one_host(network)
    jobs = {}
    for mpi in "mpich", "openmpi":
        jobs[mpi] = host.submit("--mpi", 2, "--", subject(program, mpi), "wait", "end")
        wait_for(lambda: host.output(jobs[mpi]).decode() == greetings(2), "the ranks to greet")
        assert len(host.pids("halter-pmix")) == (mpi == "openmpi")

    rank = variables(host.task(jobs["openmpi"])["pid"])
    assert os.stat(rank["HALTER_MPI"]).st_mode & 0o077 == 0
    port = rank["PMIX_SERVER_URI4"].rpartition(":")[2]
    knock = f"exec 3<>/dev/tcp/127.0.0.1/{port}; read -r -t 20 <&3; echo $?"
    assert host.as_other_user().shell(knock).out == "1\n"  # the end, and no timeout
    host.path("end").touch()
    for job in jobs.values():
        host.halter("wait", job)
