"""What agents offer, what tasks take and report, and the options that say when they run."""

import json
import os
import re
import signal
from pathlib import Path

from harness import wait_for
from harness.waiting import require
from shipping import MIB
from workloads import AWAIT_GO, go

GPUS = 'echo "[${CUDA_VISIBLE_DEVICES-unset}]"'


def test_an_agent_offers_what_it_may_use(farm):
    farm.coordinator()
    core = min(os.sched_getaffinity(0))
    farm.spawn("taskset", "-c", core, farm.executable, "agent", "--name", "pinned",
               env={"CUDA_VISIBLE_DEVICES": "3,GPU-5e1f,-1,4"})
    found = wait_for(lambda: farm.agents().get("pinned"), "the agent")
    assert (found["slots"], found["gpus"], found["tags"]) == (1, 2, [])
    assert 64 * MIB < found["memory"] <= os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE")
    assert farm.halter("run", "--gpus", 2, "--", "sh", "-c", GPUS).out == "[3,GPU-5e1f]\n"

    for args, words in [(["--gpus", 2], "more than the 1"), (["--tag", "ssd"], "KEY=VALUE")]:
        assert words in farm.halter("agent", *args, env={"CUDA_VISIBLE_DEVICES": 0}, status=125).err


def test_an_agent_reads_its_cgroup(farm, small_disk):
    """The real groups are not ours to change, so their files are covered with others."""
    mounts = re.findall(r" (/sys/fs/cgroup\S*) .* - cgroup",
                        Path("/proc/self/mountinfo").read_text())
    require(mounts, "cgroups under /sys/fs/cgroup")
    disk = small_disk("/sys/fs/cgroup", "1M")
    for mount in mounts:
        top = disk.farm.path(mount)
        top.mkdir(parents=True, exist_ok=True)
        for name, text in {"memory.max": 300 * MIB, "memory.limit_in_bytes": 300 * MIB,
                           "cpu.max": "50000 100000", "cpu.cfs_quota_us": 50000,
                           "cpu.cfs_period_us": 100000}.items():
            (top / name).write_text(f"{text}\n")
    disk.farm.halter("up")
    [found] = disk.farm.agents().values()
    assert (found["slots"], found["memory"]) == (1, 300 * MIB)


def test_gpus_are_handed_out_and_hidden_from_the_rest(farm):
    farm.halter("up", "--slots", 4, "--gpus", 3, "--memory", "2G", "--tag", "a=1", "--tag", "b=2")
    shell = farm.with_env(CUDA_VISIBLE_DEVICES="7")
    first = shell.submit("--gpus", 2, "--memory", "1G", "--", "sh", "-c", f"{GPUS}; {AWAIT_GO}")
    farm.wait_for_state(first, "running")
    assert re.search(r" 1 GiB of 2 GiB +2 of 3 .* a=1 b=2$", farm.halter("agents").out)
    assert shell.halter("run", "--gpus", 1, "--require", "b=2", "sh", "-c", GPUS).out == "[2]\n"
    assert shell.halter("run", "--", "sh", "-c", GPUS).out == "[]\n"
    assert shell.halter("run", "--env", "CUDA_VISIBLE_DEVICES=5", "sh", "-c", GPUS).out == "[5]\n"

    second = farm.submit("--gpus", 2, "--", "true")
    assert "GPU" in farm.task(second)["waits_for"]
    assert "GPU" in farm.halter("status", second).out
    go(farm)
    farm.halter("wait", second)
    assert farm.output(first) == b"[0,1]\n"


def test_a_farm_on_demand_leaves_its_submitter_s_gpus_alone(farm):
    shell = farm.with_env(CUDA_VISIBLE_DEVICES="4,6")
    assert shell.halter("run", "--", "sh", "-c", GPUS).out == "[4,6]\n"
    assert shell.halter("run", "--gpus", 1, "--", "sh", "-c", GPUS).out == "[4]\n"


def test_a_task_that_no_agent_fits_is_told_of_and_waits_for_one(farm):
    farm.start()
    assert "could ever fit" in farm.halter("submit", "--require", "os=plan9", "--", "true").err
    run = farm.spawn_halter("run", "--cpus", 6, "--", "printenv", "HALTER_CPUS")
    run.wait_until(lambda: "could ever fit" in run.result.err, "the warning")
    farm.agent(slots=6)
    assert run.wait(0).out == "6\n"


def test_memory_counts_once_and_only_if_it_is_used(farm, program):
    farm.start("--memory", "4G", slots=12)
    over = ["keep 60", "keep-shared 60", "each 15"]
    within = ["inherit 25", "share 25", "lend 25", "file 60", "reserve 4000", "spike 25"]
    job = farm.submit("--memory", "40M", "--each-line", "-", "--", "sh", "-c",
                      f"{program('memory_user')} $HALTER_INPUT; true",
                      input="\n".join(over + within))
    summary = farm.halter("wait", job, status=137).err
    assert re.search(r"used [\d.]+ MiB of memory, and its limit is 40 MiB", summary)
    assert {row["input"]: row["reason"] for row in farm.tasks(job)} == \
        {**dict.fromkeys(over, "memory-limit"), **dict.fromkeys(within)}
    assert farm.pids("memory_user") == []

    # It is over before the keeper's first look, and has exited 0.
    spike = {"command": [str(program("memory_user")), "spike", 4], "memory": "2M"}
    farm.halter("run", "--from", "-", input=json.dumps(spike), status=137)
    assert farm.task("last")["reason"] == "memory-limit"
    farm.halter("wait", farm.halter("retry", "last", "--memory", "20M").out.strip())


def test_progress_is_shown_and_kept(farm):
    coordinator, _ = farm.start()
    job = farm.submit("--", "sh", "-c", 'seq -f "progress: %g" 39 >> $HALTER_LOG;'
                      'printf "progress: 40 mesh\\033ing\\n" >> $HALTER_LOG;'
                      f'{AWAIT_GO}; echo progress: 3/4 >> $HALTER_LOG; exit 1')
    wait_for(lambda: farm.task(job)["progress"] == 40, "its progress")
    coordinator.restart()
    assert farm.halter("tasks", job).out.endswith("40% mesh\\x1bing\n")
    go(farm)
    row = farm.wait_for_state(job, "failed")
    assert (row["progress"], row["activity"]) == (75, None)
    farm.halter("run", "--", "true")
    assert farm.task("last")["progress"] is None


def test_retry_reopens_the_job_and_changes_only_what_it_is_told_to(farm):
    farm.start()
    job = farm.submit("--each-line", "-", "--env", "BAD=b", "--env", "KEPT=k", "--retries", 1,
                      "--max-fails", 1, "--max-running", 1, "--", "sh", "-c",
                      'echo $HALTER_INPUT $KEPT; [ $HALTER_INPUT != $BAD ]', input="a\nb\nc\n")
    later = farm.submit("--after", "last", "--array", "0-1", "--", "true")
    assert farm.halter("wait", job, status=1).err.count("reached its --max-fails") == 1
    assert [row["state"] for row in farm.tasks(job)] == ["succeeded", "failed", "cancelled"]
    assert f"job {job}" in farm.halter("wait", later, status=1).err

    assert farm.halter("retry", job, "--env", "BAD=c").out == f"{job}\n"
    farm.halter("wait", job, status=1)
    assert [row["attempts"] for row in farm.tasks(job)] == [1, 3, 2]
    farm.halter("retry", f"{job}.2", "--env", "BAD=none")
    farm.halter("wait", job)
    assert farm.output(job) == b"a k\nb k\nc k\n"

    nothing = farm.halter("retry", job)
    assert nothing.out == f"{job}\n" and "nothing was retried" in nothing.err
    assert "no option --stdin" in farm.halter("retry", job, "--stdin", "f", status=125).err


def test_a_run_outlasts_a_retry_from_elsewhere(farm):
    farm.start()
    run = farm.spawn_halter("run", "--array", "0-1", "--keep-order", "--", "sh", "-c",
                            f"if [ {{}} = 0 ]; then {AWAIT_GO}; else [ $HALTER_ATTEMPT = 2 ]; fi &&"
                            "echo {}")
    wait_for(lambda: farm.json("status"), "the job")
    farm.wait_for_state(1, "failed", task=1)
    farm.halter("retry", 1)
    farm.wait_for_state(1, "succeeded", task=1)
    go(farm)
    assert run.wait(0).out == "0\n1\n"


def test_priorities_order_jobs(farm):
    farm.coordinator()
    jobs = [farm.submit("--priority", priority, "--", "sh", "-c", f"echo {priority} >> order")
            for priority in (-1, 0, 5)]
    farm.agent(slots=1)
    farm.halter("wait", jobs[0])
    assert (farm.cwd / "order").read_text() == "5\n0\n-1\n"


def test_a_tethered_run_takes_its_job_with_it(farm):
    farm.start()
    for options in ([], ["--tether"]):
        run = farm.spawn_halter("run", *options, "--", "sh", "-c", f"echo begun; {AWAIT_GO}")
        run.wait_until(lambda: run.out == "begun\n", "the task to begin")
        run.signal(signal.SIGKILL)
    farm.halter("wait", 2, status=130)
    assert farm.task(1)["state"] == "running"
