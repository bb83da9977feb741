"""A disk that fills or fails pauses work, says so, and loses nothing."""

import fcntl
import signal

import pytest

from harness import wait_for
from workloads import AWAIT_GO, COUNT_START, go, notes, numbers, script, starts, wait_for_starts


def wait_for_note(farm, job, text):
    wait_for(lambda: text in notes(farm, job), f"a note with {text!r}")


def test_the_coordinator_pauses_and_resumes(farm, small_disk):
    disk = small_disk(farm.dir, "32M")
    farm = disk.farm
    coordinator, _ = farm.start()
    run = farm.spawn_halter("run", "--keep-order", "--array", "0-5",
                            *script(COUNT_START, AWAIT_GO, "seq 300000"))
    wait_for_starts(farm, 2)
    disk.fill()
    go(farm)
    run.wait_for_output("work is paused")
    assert "work is paused" in coordinator.log
    refused = farm.halter("submit", "true", status=125)
    assert "paused" in refused.err and farm.dir.name in refused.err

    disk.free()
    assert run.wait(0).stdout == 6 * numbers(1, 300000)
    assert starts(farm) == list(range(6))
    assert [job["id"] for job in farm.json("status")] == [1]
    assert "work resumes" in coordinator.log


def test_every_submission_that_was_acknowledged_on_a_filling_disk_runs(farm, small_disk):
    disk = small_disk(farm.dir, "8M")
    farm = disk.farm
    coordinator = farm.coordinator()
    accepted = [farm.submit("echo", 0)]
    disk.fill()
    while (result := farm.halter("submit", "echo", len(accepted), status=None)).returncode == 0:
        accepted.append(int(result.out))
    assert "paused" in result.err
    coordinator.kill()
    disk.free()
    coordinator.restart()
    farm.agent()
    assert [job["id"] for job in farm.json("status")] == accepted
    for index, job in enumerate(accepted):
        farm.halter("wait", job)
        assert farm.output(job) == f"{index}\n".encode()


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("hog", [
    ["--", "head", "-c", "6M", "/dev/zero"],
    ["--array", "1-400", "--", "head", "-c", "15K", "/dev/zero"],
], ids=["files", "rows"])
def test_forget_makes_room_on_a_full_disk(farm, small_disk, hog, restart):
    disk = small_disk(farm.dir, "32M")
    farm = disk.farm
    coordinator, _ = farm.start()
    farm.halter("run", *hog)
    job = farm.submit(*script(AWAIT_GO, "head -c 3M /dev/zero"))
    farm.wait_for_state(job, "running")
    disk.fill()
    go(farm)
    wait_for_note(farm, job, "paused")
    if restart:
        coordinator.restart()
    farm.halter("forget", 1)
    farm.halter("wait", job)
    assert farm.output(job) == bytes(3 << 20)


def test_a_job_that_fills_the_disk_can_be_cancelled_and_forgotten(farm, small_disk):
    farm = small_disk(farm.dir, "32M").farm
    farm.start()
    job = farm.submit("yes")
    wait_for_note(farm, job, "paused")
    farm.halter("cancel", job)
    farm.halter("forget", job)
    wait_for(lambda: not farm.pids("yes"))
    assert farm.halter("run", "echo", "room").out == "room\n"


def test_stdin_that_did_not_fit_is_not_kept(farm, small_disk):
    farm = small_disk(farm.dir, "16M").farm
    farm.start()
    farm.shell("head -c 30M /dev/zero | halter submit --stdin - -- wc -c", status=125)

    def recovered():
        farm.halter("forget", "--older-than", "1d")
        return farm.halter("run", "true", status=None).returncode == 0
    wait_for(recovered)


def test_many_jobs_can_be_forgotten_on_a_full_disk(farm, small_disk):
    disk = small_disk(farm.dir, "12M")
    farm = disk.farm.with_env(BALLAST=100_000 * "x")
    farm.start()
    for _ in range(50):
        farm.submit("true")
    job = farm.submit(*script(AWAIT_GO, "seq 100000"))
    farm.wait_for_state(job, "running")
    disk.fill()
    go(farm)
    wait_for_note(farm, job, "paused")
    farm.halter("forget", "--older-than", "0")
    farm.halter("wait", job)
    assert [each["id"] for each in farm.json("status")] == [job]


def test_output_larger_than_the_agents_disk_gets_through(farm, small_disk):
    disk = small_disk(farm.tmp, "12M")
    farm.coordinator()
    disk.farm.agent()
    farm.halter("wait", farm.submit("--array", "0-1", "--", "head", "-c", "16M", "/dev/zero"))
    assert farm.output("last") == bytes(32 << 20)


def test_more_uploads_than_descriptors_do_not_pause_the_coordinator(farm):
    coordinator = farm.spawn("sh", "-c", "ulimit -n 128; exec halter coordinator")
    wait_for(farm.agent_access.exists)
    farm.agent(slots=100)
    with farm.path("gate").open("w") as gate:  # so many that polled would take every core
        fcntl.flock(gate, fcntl.LOCK_EX)
        job = farm.submit("--array", "0-99", *script(COUNT_START, "flock --shared 0 < gate",
                                                     "seq 30000", "seq 30000 >&2"))
        wait_for_starts(farm, 100)
        coordinator.signal(signal.SIGSTOP)
    wait_for(lambda: len(list(farm.tmp.rglob("*.stderr"))) == 100)
    coordinator.signal(signal.SIGCONT)
    farm.halter("wait", job)
    assert farm.output(job) == 100 * numbers(1, 30000)
    assert "paused" not in coordinator.err


def test_stdin_is_fetched_again_after_the_agents_folder_is_cleaned(farm):
    farm.start(slots=1)
    farm.halter("run", "--array", "0-2", "--stdin", "-",
                *script("wc -c", "rm -rf $TMPDIR/halter-*/*/spool/*.stdin"), input=bytes(50000))
    assert farm.output("last") == 3 * b"50000\n"


def test_failing_syncs_pause_the_coordinator(farm, program):
    failing = {**farm.preloading(program("failing_sync", "-shared", "-fPIC")),
               "FAIL_SYNC_WHILE": farm.path("broken")}
    coordinator = farm.coordinator(env=failing)
    farm.agent()
    job = farm.submit(*script(COUNT_START, AWAIT_GO, "seq 100000"))
    farm.wait_for_state(job, "running")
    farm.path("broken").touch()
    go(farm)
    coordinator.wait_for_output("work is paused")
    assert farm.task(job)["state"] == "running"
    farm.path("broken").unlink()
    farm.halter("wait", job)
    assert farm.output(job) == numbers(1, 100000)
    assert starts(farm) == [0]


def test_an_agent_pauses_and_resumes(farm, small_disk):
    disk = small_disk(farm.tmp, "16M")
    farm.coordinator()
    disk.farm.agent()
    job = farm.submit(*script(COUNT_START, AWAIT_GO, "seq 500000"))
    wait_for_starts(farm, 1)
    disk.fill()
    go(farm)
    wait_for_note(farm, job, "a1 is paused")
    assert "No space left" in farm.agents()["a1"]["trouble"]
    later = farm.submit("echo", "later")
    wait_for_note(farm, later, "a1 is paused")

    disk.free()
    farm.halter("wait", job)
    farm.halter("wait", later)
    assert farm.output(job) == numbers(1, 500000)
    assert starts(farm) == [0]


def test_an_agent_with_no_room_for_stdin_leaves_the_task_to_another(farm, small_disk):
    disk = small_disk(farm.tmp, "1M")
    farm.coordinator()
    disk.farm.agent()
    job = farm.submit("--stdin", "-", "--", "wc", "-c", input=bytes(3_000_000))
    wait_for_note(farm, job, "a1 is paused")
    farm.agent()
    farm.halter("wait", job)
    assert farm.output(job) == b"3000000\n"
    assert farm.task(job)["attempts"] == 1


def test_an_agent_outlasts_the_cleaning_of_its_temporary_folder(farm):
    farm.start(slots=1)
    farm.halter("run", "true")
    farm.shell("rm -r $TMPDIR/halter-*")
    farm.halter("run", "--array", "0-3", *script('echo noted >> "$HALTER_LOG"', "seq 100000"))
    assert farm.output("last") == 4 * numbers(1, 100000)
    assert farm.output("last", "--log") == 4 * b"noted\n"
    assert {task["attempts"] for task in farm.tasks("last")} == {1}


def test_an_agent_whose_spool_is_removed_reruns_the_task_rather_than_cut_it_short(farm):
    coordinator, _ = farm.start()
    job = farm.submit(*script(COUNT_START, AWAIT_GO, "seq 100000", "touch printed"))
    farm.wait_for_state(job, "running")
    coordinator.kill()
    go(farm)
    wait_for(lambda: farm.path("printed").exists() and list(farm.tmp.rglob("*.stdout")))
    wait_for(lambda: not farm.pids("sh"))
    farm.shell("rm -r $TMPDIR/halter-*/*/spool")
    coordinator.restart()
    farm.halter("wait", job)
    assert farm.output(job) == numbers(1, 100000)
    assert starts(farm) == [0, 0]
