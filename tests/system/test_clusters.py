"""Farms that start by themselves inside jobs of the real Slurm and Grid Engine.

A cluster takes seconds to start and to schedule, so each test puts several jobs through one.
"""

import re
import shlex
import shutil
import time

from harness import BUILD, SOURCE, wait_for
from harness.clock import HOUR
from mpi import greetings, subject
from shipping import MIB

EXAMPLES = SOURCE / "examples/cluster"
SQUARES = "".join(f"{n * n}\n" for n in range(1, 21))
DAEMONS = ("halter-steward", "halter-coordinator", "halter-agent", "halter-keeper")


def until(name):
    return f"until [ -e {name} ]; do sleep 0.05; done"


def farms(cluster):
    return {row["name"]: row for row in cluster.login.json("farms")}


def sizes(cluster, name):
    return {agent["host"]: (agent["slots"], agent["memory"] // MIB, agent["gpus"])
            for agent in cluster.login.json("agents", "--farm", name)}


def hint(output, purpose):
    """A command that the job's output suggests, without the word `halter`."""
    return shlex.split(re.search(rf"{purpose}: halter (.*)", output)[1])


def states(cluster, name, job):
    return [task["state"] for task in cluster.login.json("tasks", job, "--farm", name)]


def await_states(cluster, name, job, wanted):
    def reached():
        answer = cluster.login.halter("tasks", job, "--farm", name, "--json", status=None)
        found = [task["state"] for task in answer.json()] if answer.returncode == 0 else []
        assert not {"succeeded", "failed", "cancelled"} & set(found), answer
        return sorted(found) == wanted
    wait_for(reached, f"job {job} of the farm {name} to be {wanted}")


def assert_all_gone(farm):
    wait_for(lambda: not any(farm.pids(daemon) for daemon in DAEMONS), "the farm's end")


def attach_from_login(cluster, output, task):
    command = [task if word == "JOB.TASK" else word for word in hint(output, "while it runs")]
    session = cluster.login.halter(*command, "--batch", "-ex", "backtrace")
    assert "wait_for_ever" in session.out, session


def await_hang(cluster, job):
    wait_for(lambda: cluster.login.halter("output", 1, "--farm", job, status=None).out.count(
        "hanging on") == 2, f"the tasks of batch job {job} to hang")


def assert_evidence_of_hang(cluster, job, output):
    assert re.search(rf"job {job} reached the end of its time", output), output
    assert "status 124" in output and "too little to start tasks" in output, output
    stacks = cluster.login.halter(*hint(output, "then or afterwards")).out
    assert "wait_for_ever" in stacks and "[0-1]" in stacks, stacks
    tasks = cluster.login.json("tasks", 1, "--farm", job)
    assert [task["reason"] for task in tasks[:2]] == ["timeout"] * 2
    assert all(task["state"] == "cancelled" for task in tasks[2:])


def submit_mpi_example(cluster, program, script):
    shutil.copy(subject(program, "openmpi"), cluster.login.cwd / "application")
    return cluster.submit(EXAMPLES / script)


def assert_ranks_met(cluster, job):
    output = cluster.wait(job)
    assert cluster.login.halter("output", 1, "--farm", job).out == greetings(2, 2), output


# For a job of an hour.
HANG_AT_NIGHT = """
{clock}
export HALTER_END_MARGIN=30m
halter run {tasks} -- {hang}; echo "status $?"
halter run -- true
"""


def test_a_slurm_job_gets_a_farm_that_a_login_node_can_reach(farm, slurm, program):
    login = slurm.login
    script = f"""
        for i in 1 2 3; do halter run -- true & done; wait
        halter run --agent n2 --clean-env -- halter run --agent n1 -- hostname >nested
        halter run --agent n2 --gpus 1 -- env >environment
        srun hostname | sort >own_step
        halter doctor --json >doctor.json
        halter run --exclusive --array 0-1 -- {program("cluster_hang")}
        {until("go")}
        halter down; {BUILD}/examples/submit; halter run -- echo again
        """
    job = slurm.submit(script, "--nodes=2", "--ntasks=2", "--cpus-per-task=2", "--gres=gpu:1",
                       "--mem-per-cpu=300", "--time=90", "--job-name=night\x1b[2J")
    name = f"slurm-test-{job}"
    await_states(slurm, name, 7, ["running"] * 2)
    output = slurm.output(job)
    assert output.count("started the farm") == 1 and "4 slots and 2 GPUs on 2 nodes" in output
    assert sizes(slurm, name) == {"n1": (2, 600, 1), "n2": (2, 600, 1)}
    assert (login.cwd / "nested").read_text() == "n1\n"
    assert (login.cwd / "own_step").read_text() == "n1\nn2\n"
    environment = (login.cwd / "environment").read_text()
    assert "CUDA_VISIBLE_DEVICES=0\n" in environment and "SLURM_PROCID" not in environment
    checks = {check["name"]: check for check in login.execute("cat", "doctor.json").json()}
    assert checks["time-limit"]["ok"] and "2 nodes" in checks["node-starts"]["detail"], checks

    [row] = farms(slurm).values()
    assert (row["name"], row["state"], row["batch_job"]) == (name, "running", str(job))
    assert abs(row["time_limit"] - row["started"] - 90 * 60) <= 2
    assert "night\\x1b[2J" in login.halter("farms").out
    listeners = slurm.nodes["n1"].execute("ss", "-Htlnp").out
    assert re.findall(r"(\S+):\d+ .*halter-coord", listeners) == [slurm.nodes["n1"].address]
    attach_from_login(slurm, output, "7.1")

    # Neither of these costs a task its life.
    for victim in (lambda: slurm.pids("n1", "halter-coordinator")[0],
                   lambda: slurm.parent(slurm.pids("n1", "halter-coordinator")[0])):
        [old] = slurm.pids("n1", "halter-coordinator")
        farm.kill(victim())
        wait_for(lambda: slurm.pids("n1", "halter-coordinator") not in ([], [old]))
        await_states(slurm, name, 7, ["running"] * 2)
    assert [task["attempts"] for task in login.json("tasks", 7, "--farm", name)] == [1, 1]
    farm.kill(*slurm.pids("n2", "halter-agent"))
    wait_for(lambda: sorted((task["state"], task["attempts"]) for task in
                            login.json("tasks", 7, "--farm", name)) == [("running", 1),
                                                                        ("running", 2)])

    # As on a file system whose locks do not reach other hosts.
    lock = f"{row['dir']}/farm.lock"
    login.shell(f"touch private.lock && mount --bind private.lock {lock}")
    assert farms(slurm)[name]["state"] == "running"
    login.halter("cancel", 7, "--farm", job)
    login.execute("umount", lock)

    (login.cwd / "go").touch()
    assert re.search("7 squared is 49\n.*again\n", slurm.wait(job), re.DOTALL)
    assert_all_gone(farm)
    assert farms(slurm)[name]["state"] == "ended"
    assert len(login.json(*hint(output, "results afterwards"))) == 9
    assert "halter up" not in login.halter("status", "--farm", job).err
    assert login.halter("output", "last", "--farm", job).out == "again\n"
    assert "inside a new batch job" in login.halter("retry", 7, "--farm", job, status=125).err


def test_slurm_jobs_keep_apart_and_leave_evidence_however_they_end(farm, slurm, program, clock):
    date = clock("halter", "halter-steward", kind=time.CLOCK_REALTIME)
    login, hang = slurm.login, program("cluster_hang")
    night = slurm.submit(HANG_AT_NIGHT.format(clock=date.export, tasks="--array 0-2", hang=hang),
                         "--nodes=2", "--time=60")
    cancelled = slurm.submit(f"halter run --array 0-2 -- {hang}", "--nodes=2")
    array = slurm.submit(f"""
        halter run -- printenv SLURM_ARRAY_TASK_ID
        halter run --dir own$SLURM_JOB_ID -- true && halter down --dir own$SLURM_JOB_ID
        touch ran$SLURM_ARRAY_TASK_ID; {until("ran1 -a -e ran2")}
        """, "--array=1-2", "--nodelist=n2", "--mem=100")
    example = slurm.submit(EXAMPLES / "sweep.slurm.sh")
    ranks = submit_mpi_example(slurm, program, "mpi.slurm.sh")
    small = slurm.submit("""
        halter run --mpi 3 -- true; echo "gang $?"
        halter run --cpus 2 -- true; echo "task $?"
        halter run --mpi 2 -- true; echo "fit $?"
        """, "--nodes=2")

    await_states(slurm, cancelled, 1, ["running", "running", "waiting"])
    slurm.cancel(cancelled)
    await_hang(slurm, night)
    login.execute("scontrol", "update", f"JobId={night}", "TimeLimit=30")
    date.skip(HOUR / 2)
    assert SQUARES in slurm.wait(example)
    assert_ranks_met(slurm, ranks)
    assert re.search("room for 2.*gang 126.*the most that any has is 1 slot.*could fit them.*"
                     "task 130.*fit 0", slurm.wait(small), re.DOTALL), slurm.output(small)
    assert slurm.wait(array).count("started a local farm") == 2
    tasks = [row for row in farms(slurm).values()
             if int(row["batch_job"]) not in (night, cancelled, example, ranks, small)]
    assert sorted(login.halter("output", 1, "--farm", row["name"]).out
                  for row in tasks) == ["1\n", "2\n"]
    assert [len(login.json("status", "--farm", row["name"])) for row in tasks] == [1, 1]
    assert_evidence_of_hang(slurm, night, slurm.wait(night))
    slurm.wait(cancelled)
    assert_all_gone(farm)
    # Slurm signals the tasks itself, and may get there first.
    assert all(task["state"] == "cancelled" or task["signal"] == "SIGTERM"
               for task in login.json("tasks", 1, "--farm", cancelled))

    # What one job left undone, a shell in another takes up.
    login.execute("salloc", "--nodelist=n2", "--ntasks=2", "bash", "-c",
                  f"halter retry 1 --farm {night} --timeout 100ms; halter wait 1 --farm {night}",
                  status=124)
    assert [task["agent"] for task in login.json("tasks", 1, "--farm", night)] == ["n2"] * 3
    assert_all_gone(farm)


def test_grid_engine_jobs_get_farms_of_their_own(farm, sge, program, clock):
    date = clock("halter", "halter-steward", kind=time.CLOCK_REALTIME)
    login, hang = sge.login, program("cluster_hang")
    deleted = sge.submit(f"""
        halter run --agent n2 -- halter run -- true
        halter run --array 0-3 -- {hang}""", "-pe", "mpi", 3, "-l", "h_rss=500M,h_rt=1:00:00")
    night = sge.submit(HANG_AT_NIGHT.format(clock=date.export, tasks="--mpi 2", hang=hang),
                       "-pe", "mpi", 2, "-l", "h_rt=1:00:00")
    forbidden = sge.submit("halter run -- ./app 'a b'; echo status $?", "-pe", "loose", 2)
    array = sge.submit("halter run -- printenv SGE_TASK_ID", "-t", "1-2")
    debugged = sge.submit(f"halter debug --batch -ex 'break wait_for_ever' -ex continue -- {hang}")
    example = sge.submit(EXAMPLES / "sweep.sge.sh")
    ranks = submit_mpi_example(sge, program, "mpi.sge.sh")

    name = f"sge-{deleted}"
    await_states(sge, name, 3, ["running"] * 3 + ["waiting"])
    assert sorted(sizes(sge, name).values()) == [(1, 500, 0), (2, 1000, 0)]
    assert farms(sge)[name]["time_limit"] - farms(sge)[name]["started"] == 3600
    attach_from_login(sge, sge.output(deleted), "3.2")
    sge.cancel(deleted)
    await_hang(sge, night)
    date.skip(HOUR / 2)

    refusal = sge.wait(forbidden)
    assert "status 125" in refusal and "qrsh could not start" in refusal, refusal
    assert "mpiexec -n $NSLOTS halter shim -- ./app 'a b'" in refusal
    sge.wait(array)
    assert [login.halter("output", "last", "--farm", f"{array}.{task}").out
            for task in (1, 2)] == ["1\n", "2\n"]
    assert_evidence_of_hang(sge, night, sge.wait(night))
    assert re.search(r"Breakpoint \d+, wait_for_ever", sge.wait(debugged))
    assert SQUARES in sge.wait(example)
    assert_ranks_met(sge, ranks)
    sge.wait(deleted)
    assert_all_gone(farm)
    assert {row["state"] for row in farms(sge).values()} == {"ended"}
    assert states(sge, name, 3) == ["cancelled"] * 4
    assert login.halter("output", "3.0", "--farm", name).out.startswith("hanging on n")


def test_farms_lists_this_hosts_own_and_farm_takes_only_names(farm):
    shell = farm.with_env(HALTER_DIR=None)
    assert shell.json("farms") == []
    shell.halter("run", "--", "echo", "hi")
    [row] = shell.json("farms")
    assert (row["state"], row["batch_system"]) == ("running", None)
    assert farm.halter("output", 1, "--farm", row["name"]).out == "hi\n"
    for options, complaint in [(["--farm", "other"], "no farm called other"),
                               (["--farm", "../x"], "use --dir"),
                               (["--farm", row["name"], "--dir", "x"], "give only one")]:
        assert complaint in shell.halter("status", *options, status=125).err
