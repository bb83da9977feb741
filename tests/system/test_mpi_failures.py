"""MPI programs that abort, crash, desert their peers, or cannot be launched by Halter."""

import glob
import re
from pathlib import Path
from signal import SIGKILL

from debugging import debug
from harness import wait_for
from mpi import each_mpi, greetings, one_host, run, several_hosts, subject, variables
from wire import Peer


def functions(farm, job="last"):
    return [frame["function"] for frame in farm.json("crashes", job)[0]["frames"]]


@each_mpi
def test_one_rank_ends_the_gang(network, program, mpi):
    head, _, _ = several_hosts(network, 1, 1)
    app = subject(program, mpi)

    aborted = run(head, 2, "sh", "-c", '"$@"; echo carried on', "-", app, "abort", 42, status=42)
    assert head.output("last.1") == b"the mesh is tangled\n"
    assert "called MPI_Abort with code 42" in aborted.err
    assert re.search(r"#0-\d+ +P?MPI_Abort\n.* give_up at ", aborted.err)
    assert "other thread" not in aborted.err and "more thread" in aborted.err
    assert head.column("last", "state") == ["cancelled", "failed"] and "give_up" in functions(head)

    run(head, 2, app, "crash", status=139)
    assert functions(head)[0] == "misstep" and head.output("last.1", "--stderr") == b""

    erred = run(head, 2, app, "err", status=None)
    assert erred.returncode not in (0, 125) and "its MPI aborted" in erred.err
    assert head.column("last", "state") == ["cancelled", "failed"]

    assert "without calling MPI_Finalize" in run(head, 2, app, "quit", status=1).err
    assert head.column("last", "state") == ["cancelled", "failed"]


@each_mpi
def test_a_lost_agent_or_a_retry_reruns_ranks_that_were_talking(network, program, mpi):
    head, _, _ = several_hosts(network, 1)
    agent = network.host("n2").agent(slots=1)
    acts = ('case $HALTER_ATTEMPT in 1) exec "$0" wait never;; 2) exec "$0" abort 3;; esac;'
            'exec "$0"')
    job = head.submit("--mpi", 2, "--retries", 1, "--", "sh", "-c", acts, subject(program, mpi))
    wait_for(lambda: head.output(job).decode() == greetings(1, 1), "the ranks to greet")
    agent.restart(SIGKILL)
    head.halter("wait", job)
    assert head.output(job).decode() == greetings(1, 1)
    assert [task["attempts"] for task in head.tasks(job)] == [3, 3]


def test_an_abort_is_never_a_success(network, program):
    host, _ = one_host(network)
    assert "code 256" in run(host, 2, subject(program, "mpich"), "abort", 256, status=1).err


def test_a_rank_that_never_calls_init_is_not_waited_for(network, program):
    head, _, _ = several_hosts(network, 1, 1)
    # With four ranks, it has a neighbour on its agent.
    for ranks, quitter in (2, 0), (2, 1), (4, 3):
        result = run(head, ranks, "sh", "-c", f'[ $PMI_RANK = {quitter} ] || exec "$0"',
                     subject(program, "mpich"), status=1)
        assert "without calling MPI_Init" in result.err


@each_mpi
def test_an_abort_is_held_at_its_call(network, program, mpi):
    host, _ = one_host(network)
    job = host.submit("--mpi", 2, "--on-crash", "hold", "--", subject(program, mpi), "abort", 7)
    host.wait_for_state(job, "held", 1)
    assert "give_up" in functions(host, job)
    stack = host.halter("debug", f"{job}.1", "--batch", "-ex", "backtrace").out
    assert "give_up (code=7)" in stack
    assert host.column(job, "state")[0] not in ("failed", "cancelled", "succeeded")
    host.halter("release", job)
    host.halter("wait", job, status=7)


@each_mpi
def test_a_halted_rank_is_waited_for_and_a_killed_gang_leaves_no_files(network, program, mpi):
    def start_and_wait():
        job = host.submit("--mpi", 2, "--", subject(program, mpi), "wait", "never")
        wait_for(lambda: host.output(job).decode() == greetings(2), "the ranks to greet")
        return job

    host = network.host("n1")
    network.hide(host, "/dev/shm")
    shared = str(host.path("/dev/shm/*"))
    _, agent = host.start()

    job = host.submit("--mpi", 2, "--debug", "--", subject(program, mpi))
    pid = host.wait_for_state(job, "halted", 0)["pid"]
    host.wait_for_state(job, "halted", 1)
    host.halter("release", f"{job}.0")
    wait_for(lambda: "libmpi" in Path(f"/proc/{pid}/maps").read_text(), "rank 0 to run")
    # gdb stops at each of the dozens of plugins that OpenMPI loads.
    assert "$1 = 1" in debug(host, f"{job}.1", "break greet", "continue", "print rank", "detach",
                             timeout=100)
    host.halter("wait", job)

    job = start_and_wait()
    pid = host.task(job)["pid"]
    maps = Path(f"/proc/{pid}/maps").read_text()
    assert variables(pid)["HALTER_MPI"] in maps and "/dev/shm/mpich" not in maps
    host.halter("cancel", job)
    host.halter("wait", job, status=130)
    assert glob.glob(shared) == []

    start_and_wait()
    agent.kill()
    wait_for(lambda: not glob.glob(shared), "its keepers to clear up")
    assert not list(host.tmp.glob("ompi*"))


def test_an_mpi_that_cannot_be_launched_says_so(network, program):
    host, _ = one_host(network)
    deaf = ("env", "-u", "PMI_FD", "-u", "PMI_RANK", "-u", "PMI_SIZE", subject(program, "mpich"))
    alone = run(host, 2, *deaf, status=1)
    assert "mpiexec -n 2 halter shim --" in alone.err and alone.out == ""

    assert "neither PMI-1 nor PMIx" in run(host, 2, program("mpi_stubs"), status=1).err
    second = 'echo cmd=init pmi_version=2 pmi_subversion=0 >&$PMI_FD; read -r <&$PMI_FD'
    assert "PMI-2" in run(host, 2, "bash", "-c", second, status=1).err
    assert "not PMI-1" in run(host, 2, "bash", "-c", "yes >&$PMI_FD", status=1).err

    mixed = run(host, 2, "sh", "-c", '[ $PMI_RANK = 0 ] || shift; exec "$1"', "-",
                subject(program, "mpich"), subject(program, "openmpi"), status=1)
    assert "different MPI libraries" in mixed.err

    assert run(host, 3, "hostname").out == "n1\n" * 3


# Rank 0 waits for a file, and then both learn what it has put.
BY_HAND = """
ask() { echo "cmd=$*" >&$PMI_FD; read -r answer <&$PMI_FD; }
ask init pmi_version=1 pmi_subversion=1
if [ $PMI_RANK = 0 ]; then
    until [ -e go ]; do sleep 0.01; done
    ask put kvsname=x key=word value=true
else
    echo $PMIX_NAMESPACE > name && mv name gang
fi
ask barrier_in
ask get kvsname=x key=word
echo ${answer##*=}
ask finalize
"""


def test_an_agent_reaches_no_other_gang(farm):
    farm.start(slots=1)
    farm.agent(slots=1)
    job = farm.submit("--mpi", 2, "--", "bash", "-c", BY_HAND)
    wait_for(farm.path("gang").exists, "rank 1 to reach its barrier")
    gang = farm.path("gang").read_text().split("-")[1]
    with Peer(farm.agent_access) as outsider:
        outsider.hello(as_agent=True)
        for kind, to in ("WHOLE", 1), ("PART", 0):
            outsider.send(f"share {{kind: {kind} gang: {gang} from: {1 - to} rank: {1 - to}"
                          r' round: 0 dialect: PMI1 data: "word\0false\0"'
                          f" to: {to} bounds: [{to}, {to + 1}]}}")
        assert re.fullmatch(r"pong: 1 date: \d+", outsider.ask("ping: 1"))
    farm.path("go").touch()
    farm.halter("wait", job)
    assert farm.output(job) == b"true\ntrue\n"
