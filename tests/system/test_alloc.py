"""`halter alloc`, under the real Slurm and Grid Engine."""

from signal import SIGKILL

from harness import wait_for
from harness.clock import HOUR

GATED = ("--", "sh", "-c", "until [ -e go ]; do sleep 0.1; done")
SECOND_TIME = ("--", "sh", "-c", "[ $HALTER_ATTEMPT -gt 1 ] || exec sleep 1000")

# A shell, a batch system's file names and its directives would each read something into it.
AWKWARD = "it's $(touch ran) %j:a,b\n#$ -bad"


def start(cluster, *options, **variables):
    login = cluster.login.with_env(**variables)
    login.halter("up", "--listen", "login", *options)
    return login


def add(login, system, *options, **keywords):
    return int(login.halter("alloc", system, *options, **keywords).stdout)


def listed(login, alloc):
    [row] = [row for row in login.json("alloc", "list") if row["id"] == alloc]
    return row


def wait_until_stopped(login, alloc):
    wait_for(lambda: listed(login, alloc)["state"] == "stopped", "the alloc to stop")
    return listed(login, alloc)["message"]


def wait_for_note(login, job, text):
    def said():
        result = login.halter("status", job)
        return text in " ".join((result.out + result.err).split())
    wait_for(said, f"the job's status to say {text!r}")


def test_bad_requests_are_refused_with_the_cure(farm):
    assert "up --listen" in farm.halter("alloc", "slurm", "--time", "1h", status=125).err
    farm.halter("up")
    for words, cure in [(["slurm"], "--time 4h"),
                        (["slurm", "--time", "1h"], "halter up --listen"),
                        (["slurm", "--time", "1h", "--max", "0"], "at least 1"),
                        (["slurm", "--time", "1h", "--", "-t", "5"], "--time sets that"),
                        (["sge", "--time", "1h", "--", "-N", "mine"], "names"),
                        (["remove", "7"], "no alloc 7")]:
        assert cure in farm.halter("alloc", *words, status=125).err
    assert "set SLURM_CLUSTERS" in farm.halter("alloc", "slurm", "--time", "1h", status=125,
                                               env={"SBATCH_CLUSTERS": "other"}).err
    assert farm.json("alloc", "list") == []
    assert len(farm.agents()) == 1


def test_the_library_adds_lists_and_removes(network, program):
    head = network.host("head")
    head.halter("up", "--listen", head.address, "--slots", 0)
    result = head.execute(program("alloc_client", "-lcmocka", halter=True),
                          "an_alloc_is_added_listed_and_removed")
    assert "1 test(s) run" in result.out


def test_slurm_provides_agents_while_tasks_wait(slurm):
    login = start(slurm, HALTER_DIR=slurm.login.cwd / AWKWARD)
    (login.cwd / "setup.sh").write_text('echo "$SLURM_JOB_ID $MINE" >>setups\n'
                                        "export SLURM_DISTRIBUTION=arbitrary\n")  # not for agents
    alloc = add(login, "slurm", "--time", "1h", "--max", "2", "--idle", "1s", "--tag", "a=$b'",
                "--setup", ". ./setup.sh", "--", "-N", "2", "-c", "2", "--comment", AWKWARD,
                env={"MINE": "mine", "SQUEUE_STATES": "F"})
    wait_for(lambda: not login.agents(), "the login node's agent to leave")
    assert slurm.jobs() == {}

    # Eight ranks need both batch jobs, and the first has to outstay its --idle for the second.
    hosts = login.halter("run", "--mpi", 8, "--require", "a=$b'", "--", "hostname").out
    assert sorted(hosts.split()) == ["n1"] * 4 + ["n2"] * 4
    assert sorted((login.cwd / "setups").read_text().splitlines()) == ["1 mine", "2 mine"]
    assert not (login.cwd / "ran").exists()

    misfit = login.submit("--cpus", 3, "--", "true")
    login.submit("--after", misfit, "--", "true")
    halted = login.submit("--debug", "--", "true")
    login.wait_for_state(halted, "halted")
    wait_for_note(login, misfit, "its agents have 2 slots")
    wait_for(lambda: len(slurm.jobs()) == 1, "the idle batch job to end")
    assert [agent["slots"] for agent in login.agents().values()] == [2, 2]
    assert login.task(halted)["state"] == "halted"
    login.halter("release", halted)
    wait_for(lambda: not listed(login, alloc)["jobs"], "the last batch job to end")
    assert slurm.jobs() == {} and listed(login, alloc)["message"] is None

    # Slurm signals the task as well as its agent.
    job = login.submit(*SECOND_TIME)
    login.wait_for_state(job, "running")
    slurm.cancel(*slurm.jobs())
    login.halter("wait", job)

    job = login.submit(*GATED)
    login.wait_for_state(job, "running")
    login.halter("alloc", "remove", alloc)
    assert login.json("alloc", "list") == [] and login.task(job)["state"] == "waiting"
    assert set(slurm.jobs().values()) <= {"CG"}


def test_a_killed_coordinator_neither_repeats_nor_orphans_a_batch_job(slurm):
    """The real sbatch is held up, so that the coordinator dies while it is under way."""
    login = start(slurm, "--slots", 0)
    slow = login.cwd / "slow/sbatch"
    slow.parent.mkdir()
    slow.write_text("#!/bin/sh\necho >>calls\nuntil [ -e submit ]; do sleep 0.05; done\n"
                    'exec /usr/bin/sbatch "$@"\n')
    slow.chmod(0o755)
    alloc = add(login, "slurm", "--time", "1h", "--max", "1", "--idle", "1s", "--", "--hold",
                env={"PATH": f"{slow.parent}:/usr/bin:/bin"})
    job = login.submit("--array", "1-9", "--", "true")
    wait_for((login.cwd / "calls").exists, "sbatch to be called")
    login.kill(*login.pids("halter-coordinator"), SIGKILL)
    wait_for(lambda: not login.pids("halter-coordinator"), "the coordinator to die")
    start(slurm)
    assert login.agents() == {}
    (login.cwd / "submit").touch()
    wait_for(lambda: listed(login, alloc)["jobs"][0]["reason"] == "JobHeldUser", "it to be found")
    assert slurm.jobs() == {1: "PD"} and (login.cwd / "calls").read_text() == "\n"

    login.halter("down")
    assert slurm.jobs() == {} and listed(login, alloc)["jobs"] == []
    start(slurm)
    wait_for(lambda: slurm.jobs() == {2: "PD"}, "the alloc to resume")
    login.halter("cancel", job)
    wait_for(lambda: not slurm.jobs(), "the batch job to be withdrawn")

    # An agent that has lost its coordinator for good does not keep the node.
    login.halter("alloc", "remove", alloc)
    add(login, "slurm", "--time", "1h", "--idle", "5s")
    login.halter("run", "--", "true")
    login.kill(*login.pids("halter-coordinator"), SIGKILL)
    wait_for(lambda: not slurm.jobs(), "the agent to give up")
    [log] = (login.cwd.parent / "home").rglob("farm.alloc2/*.log")
    assert "could not reach its coordinator" in log.read_text()


def test_an_alloc_is_removed_on_a_full_disk(slurm):
    login = slurm.login.with_env(HALTER_DIR=slurm.login.cwd / "small/farm")
    login.shell("mkdir small && mount -t tmpfs -o size=32m small small")
    login.halter("up", "--listen", "login", "--slots", 0)
    alloc = add(login, "slurm", "--time", "1h", "--", "--hold")
    login.submit("--", "true")
    wait_for(lambda: [job for job in listed(login, alloc)["jobs"] if job["id"]], "a batch job")
    login.shell("cat /dev/zero >small/filler", status=1)
    wait_for(lambda: login.halter("submit", "--", "true", status=None).returncode, "a refusal")
    login.halter("alloc", "remove", alloc)
    assert slurm.jobs() == {}

    login.shell("rm small/filler")
    wait_for(lambda: not login.halter("submit", "--", "true", status=None).returncode, "room")
    wait_for(lambda: login.json("alloc", "list") == [], "the removal to be stored")
    assert slurm.jobs() == {}
    login.halter("down")


def test_repeated_failures_stop_an_alloc_with_their_own_words(slurm):
    login = start(slurm, "--debug")
    refused = add(login, "slurm", "--time", "1h", "--max", "1", "--", "-p", "nowhere")
    dying = add(login, "slurm", "--time", "1h", "--max", "3", "--setup", "module load nothing")
    job = login.submit("--array", "0-9", "--", "true")
    wait_for_note(login, job, "alloc 1 is in trouble")
    assert "invalid partition specified: nowhere" in wait_until_stopped(login, refused)
    assert "module: command not found" in wait_until_stopped(login, dying)
    wait_for_note(login, job, "alloc 1 has stopped: sbatch: error: invalid partition")
    assert "invalid partition" in login.halter("alloc", "list").out
    assert [agent["debug"] for agent in login.agents().values()] == [True]
    for waiting in (job, login.submit("--array", "0-9", "--", "true")):
        assert login.status(waiting)["counts"]["waiting"] == 10
    assert slurm.jobs() == {}


def test_grid_engine_provides_agents_and_takes_them_back(sge, clock):
    tenure = clock("halter-agent")
    login = start(sge, "--slots", 0, HALTER_DIR=sge.login.cwd / AWKWARD)
    alloc = add(login, "sge", "--time", "1h", "--max", "1", "--setup", tenure.export,
                "--", "-pe", "mpi", "5")
    refused = add(login, "sge", "--time", "1h", "--max", "1", "--tag", "a=1", "--", "-q", "nowhere")
    broken = add(login, "sge", "--time", "1h", "--max", "3", "--tag", "a=2", "--", "-wd", "/absent")
    stuck = [login.submit("--array", "1-3", "--require", f"a={n}", "--", "true") for n in (1, 2)]

    job = login.submit(*SECOND_TIME)
    slots = wait_for(lambda: (agents := login.agents()) and len(agents) == 2 and
                     sorted(agent["slots"] for agent in agents.values()), "an agent on each node")
    assert slots == [2, 3]
    login.wait_for_state(job, "running")
    # Grid Engine's only warning of the end is SIGKILL, so the agents leave before it.
    tenure.skip(HOUR - 30)
    login.halter("wait", job)
    assert login.task(job)["attempts"] == 2
    assert not (login.cwd / "ran").exists()

    assert "nowhere" in wait_until_stopped(login, refused)
    assert "/absent" in wait_until_stopped(login, broken)
    wait_for_note(login, stuck[0], "has stopped")
    assert listed(login, alloc)["state"] == "active"
    login.halter("down")
    assert all("d" in state for state in sge.jobs().values())
