"""submit, wait, cancel, status, tasks, output and forget."""

import signal
import socket
import time

import pytest

from harness import is_alive, wait_for
from workloads import AWAIT_GO, go


@pytest.fixture(autouse=True)
def daemons(farm, request):
    if hasattr(request, "param"):
        leases = request.getfixturevalue("leases")
        return farm.coordinator("--lease", request.param, env=leases.env), farm.agent()
    return farm.start()


@pytest.fixture
def agent(daemons):
    return daemons[1]


short_lease = pytest.mark.parametrize("daemons", ["1s"], indirect=True)


def finish(farm, *args, status=0):
    job = farm.submit(*args)
    farm.halter("wait", job, status=status)
    return job


def ids(rows):
    return [row["id"] for row in rows]


def test_submit_prints_the_id_alone(farm):
    result = farm.halter("submit", "--", "true")
    assert (result.out, result.err) == ("1\n", "")
    assert farm.halter("submit", "true", "--not-an-option").out == "2\n"


def test_farm_options_come_before_between_or_after_the_words(farm):
    elsewhere = farm.with_env(HALTER_DIR=None)
    elsewhere.halter("--dir", farm.dir, "submit", "--", "true")
    assert ids(elsewhere.json("status", f"--access={farm.client_access}")) == [1]
    elsewhere.halter("agents", "--dir", farm.dir, "debug", "a1", "on")
    assert farm.agents()["a1"]["debug"]


def test_a_task_in_json(farm):
    before = time.time()
    job = finish(farm, "--array", "4", "--", "sh", "-c",
                 'echo $$; printf ab >&2; printf abc >>"$HALTER_LOG"; exit 3', status=3)
    [task] = farm.tasks(job)
    printed = farm.output(job)
    assert task.items() >= {
        "job": job, "id": 4, "state": "failed", "reason": "exit", "exit_code": 3, "signal": None,
        "input": "4", "agent": "a1", "pid": int(printed), "attempts": 1, "debug": None,
        "stdout_size": len(printed), "stderr_size": 2, "log_size": 3, "incomplete": False,
    }.items()
    assert before <= task["start_time"] <= task["end_time"] <= time.time()
    assert task["peak_memory"] > 0 and task["user_time"] >= 0 and task["system_time"] >= 0


def test_a_job_and_an_agent_in_json(farm, agent):
    job = finish(farm, "--name", "odd", "--array", "0-4", "--", "test", "{}", "-lt", "3", status=1)
    status = farm.status("last")
    assert (status["id"], status["name"], status["state"]) == (job, "odd", "failed")
    assert status["counts"] == {"waiting": 0, "running": 0, "halted": 0, "held": 0,
                                "succeeded": 3, "failed": 2, "cancelled": 0}
    assert farm.json("status") == [status]
    assert farm.agents()["a1"].items() >= {
        "host": socket.gethostname(), "pid": agent.pid, "slots": 2, "debug": False,
        "connected": True}.items()


def test_empty_listings_are_valid_json(farm):
    assert farm.json("status") == []
    assert farm.json("tasks", finish(farm, "true"), "--state", "failed") == []


def test_any_bytes_in_a_name_are_valid_json_and_harmless_in_tables(farm):
    job = finish(farm, "--name", b'"\x1b]0;x\x07\n\xff\xed\xa0\x80 caf\xc3\xa9', "--",
                 "echo", b"\x1b[2J\xfe\xc2\x9b")
    assert farm.status(job)["name"] == '"\x1b]0;x\x07\n' + "\ufffd" * 4 + " café"
    table, description = farm.halter("status").stdout, farm.halter("status", job).stdout
    assert len(table.splitlines()) == 2
    assert "café" in description.decode()
    assert (table + description).decode().replace("\n", "").isprintable()


def test_sets_and_states_select_tasks(farm):
    job = finish(farm, "--array", "0-20:2", "--", "sh", "-c", "echo {}; test {} -ne 4", status=1)
    assert ids(farm.tasks(f"{job}.0-5,20")) == [0, 2, 4, 20]
    assert ids(farm.json("tasks", "last.0-6", "--state", "succeeded")) == [0, 2, 6]
    assert farm.output(job, "--state", "failed,cancelled") == b"4\n"
    header, row = farm.halter("tasks", f"{job}.4").out.splitlines()
    assert row.split()[:3] == [f"{job}.4", "failed", "a1"]
    assert row[header.index("DETAIL"):] == "exit 1"


def test_a_listing_longer_than_a_page_is_whole(farm):
    job = farm.submit("--array", "1-5000", "--agent", "absent", "--", "true")
    assert ids(farm.tasks(job)) == list(range(1, 5001))
    assert len(farm.halter("tasks", job).out.splitlines()) == 5001


def test_an_unknown_job_task_or_agent_is_named(farm):
    assert "no job" in farm.halter("wait", "last", status=125).err
    job = finish(farm, "true")
    for command in ("wait", "cancel", "release", "status", "tasks", "output", "forget"):
        assert "77" in farm.halter(command, 77, status=125).err
    for command in ("cancel", "tasks", "output"):
        assert "task" in farm.halter(command, f"{job}.77", status=125).err
    assert "nobody" in farm.halter("agents", "drain", "nobody", status=125).err
    assert "attempt 2" in farm.halter("output", job, "--attempt", 2, status=125).err


def test_output_is_exact_and_in_task_order(farm):
    job = finish(farm, "--array", "0-2", "--", "sh", "-c",
                 r'printf "{}\0\200"; seq {}0000; printf e{} >&2; printf l{} >>"$HALTER_LOG"')
    assert farm.output(job) == b"".join(
        b"%d\0\200" % task + b"".join(b"%d\n" % (i + 1) for i in range(task * 10000))
        for task in range(3))
    assert farm.output(job, "--stderr") == b"e0e1e2"
    assert farm.output(f"{job}.1", "--log") == b"l1"


def test_output_as_a_file_per_task(farm):
    job = finish(farm, "--array", "0-2", "--", "sh", "-c", "seq {}; echo e{} >&2")
    assert farm.output(job, "-o", "new/folder") == b""
    farm.output(f"{job}.1", "--stderr", "-o", "new/folder")
    assert {path.name: path.read_text() for path in (farm.cwd / "new/folder").iterdir()} == {
        "1.0.stdout": "", "1.1.stdout": "1\n", "1.2.stdout": "1\n2\n", "1.1.stderr": "e1\n"}
    failure = farm.halter("output", job, "-o", "new/folder/1.0.stdout", status=125)
    assert "Not a directory" in failure.err


def test_output_folders_follow_the_umask(farm):
    farm.shell(f"umask 027; halter output {finish(farm, 'true')} -o a/b/c/")
    assert [(farm.cwd / path).stat().st_mode & 0o777
            for path in ("a", "a/b", "a/b/c", "a/b/c/1.0.stdout")] == [0o750, 0o750, 0o750, 0o640]


def test_output_passes_over_tasks_that_never_started(farm):
    """There are far too many to list before the harness gives up on a command."""
    job = farm.submit("--array", "0-99999999%1", "--", "sh", "-c",
                      f"echo {{}}; test {{}} = 0 || {AWAIT_GO}")
    wait_for(lambda: farm.output(job) == b"0\n1\n", "two tasks' output")
    assert " 99999999 unfinished tasks" in farm.halter("output", job).err
    assert ": 9 unfinished tasks" in farm.halter("output", f"{job}.0-9").err
    assert "over 1000 unfinished tasks" in farm.halter("output", f"{job}.5-99999999").err
    assert farm.output(job, "--state", "waiting") == b""
    farm.halter("cancel", job)
    farm.halter("wait", job, status=130)
    result = farm.halter("output", job)
    assert (result.out, result.err) == ("0\n1\n", "")
    assert farm.output(job, "--follow") == b"0\n1\n"
    assert farm.output(job, "--state", "cancelled") == b"1\n"


def test_output_selects_a_retried_task_by_its_latest_attempt(farm):
    job = farm.submit("--retries", 1, "--array", "0-1", "--", "sh", "-c",
                      "echo {}.$HALTER_ATTEMPT; test $HALTER_ATTEMPT = 2 || exit; "
                      f"test {{}} = 0 || {AWAIT_GO}")
    wait_for(lambda: farm.output(job) == b"0.2\n1.2\n", "both second attempts")
    farm.wait_for_state(job, "succeeded")
    farm.halter("cancel", job)
    farm.halter("wait", job, status=130)
    assert [farm.output(job, "--state", state) for state in ("waiting", "succeeded", "cancelled")
            ] == [b"", b"0.2\n", b"1.2\n"]


def test_each_attempt_keeps_its_output(farm):
    job = finish(farm, "--retries", 2, "--", "sh", "-c",
                 "echo $HALTER_ATTEMPT; test $HALTER_ATTEMPT = 2")
    assert (farm.output(job, "--attempt", 1), farm.output(job)) == (b"1\n", b"2\n")
    assert farm.output(job, "--attempt", 1, "--follow") == b"1\n"


def test_output_follows_tasks_that_have_yet_to_start(farm):
    job = farm.submit("--array", "0-3%1", "--", "sh", "-c", f"echo a{{}}; {AWAIT_GO}; echo b{{}}")
    follower = farm.spawn_halter("output", job, "--follow")
    follower.wait_for_output("a0\n")
    so_far = farm.halter("output", job)
    assert so_far.out == "a0\n" and "4 unfinished tasks" in so_far.err
    go(farm)
    assert follower.wait(0).out == "a0\nb0\na1\nb1\na2\nb2\na3\nb3\n"


def test_following_never_joins_two_attempts(farm):
    job = farm.submit("--retries", 1, "--", "sh", "-c",
                      f"echo $HALTER_ATTEMPT; {AWAIT_GO}; test $HALTER_ATTEMPT = 2")
    to_stdout = farm.spawn_halter("output", job, "--follow")
    to_folder = farm.spawn_halter("output", job, "--follow", "-o", ".")
    file = farm.cwd / f"{job}.0.stdout"
    to_stdout.wait_for_output("1\n")
    wait_for(lambda: file.exists() and file.read_text() == "1\n", "the first attempt's file")
    go(farm)
    assert to_stdout.wait(125).out == "1\n" and "run again" in to_stdout.err
    to_folder.wait(0)
    assert file.read_text() == "2\n"


def follow_until_lost(farm, agent, leases, *option_lists):
    job = farm.submit("sh", "-c", f"echo before; {AWAIT_GO}; echo after $HALTER_ATTEMPT")
    followers = [farm.spawn_halter("output", job, "--follow", *options) for options in option_lists]
    for follower in followers:
        follower.wait_for_output("before\n")
    agent.signal(signal.SIGSTOP)
    with leases.running():
        wait_for(lambda: not farm.agents(), "its lease to end")
    return followers


@short_lease
def test_following_carries_on_when_a_lost_attempt_comes_back(farm, agent, leases):
    followers = follow_until_lost(farm, agent, leases, [], ["--attempt", 1])
    followers.append(farm.spawn_halter("output", "last", "--follow"))
    agent.signal(signal.SIGCONT)
    followers[-1].wait_for_output("before\n")
    go(farm)
    assert [follower.wait(0).out for follower in followers] == ["before\nafter 1\n"] * 3


@short_lease
def test_following_gives_up_on_a_lost_attempt_once_another_starts(farm, agent, leases):
    latest, first = follow_until_lost(farm, agent, leases, [], ["--attempt", 1])
    farm.agent()
    assert latest.wait(125).out == "before\n" and "run again" in latest.err
    assert first.wait(0).out == "before\n"
    agent.signal(signal.SIGCONT)


def test_wait_does_not_take_a_new_job_with_the_same_number_for_its_own(farm, daemons):
    coordinator, agent = daemons
    agent.stop()
    journal = farm.dir / "farm.db-wal"
    job = farm.submit("--agent", "absent", "--", "false")
    waiter = farm.spawn_halter("wait", job)
    waiter.wait_for_output("absent")
    waiter.signal(signal.SIGSTOP)
    coordinator.kill()
    journal.write_bytes(journal.read_bytes()[:-3000] + bytes(3000))
    coordinator.restart()
    farm.agent()
    assert finish(farm, "true") == job
    waiter.signal(signal.SIGCONT)
    assert "another job has its number" in waiter.wait(125).err


def test_cancelling_some_tasks_leaves_the_others(farm):
    job = farm.submit("--array", "0-5", "--", "sh", "-c", AWAIT_GO)
    pid = farm.wait_for_state(job, "running", 1)["pid"]
    assert "cancelled 3 tasks" in farm.halter("cancel", f"{job}.1,4-5").err
    farm.wait_for_state(job, "cancelled", 1)
    assert not is_alive(pid)
    go(farm)
    assert "3 succeeded, 3 cancelled" in farm.halter("wait", job, status=130).err
    assert "nothing was cancelled" in farm.halter("cancel", job).err


def test_interrupting_wait_leaves_the_job_running(farm):
    job = farm.submit("--agent", "late", "--", "true")
    waiter = farm.spawn_halter("wait", job)
    waiter.wait_for_output("late")
    assert "late" in farm.halter("status", job).out and "late" in farm.halter("status").err
    waiter.signal(signal.SIGINT)
    waiter.wait(130)
    farm.agent(name="late")
    farm.halter("wait", job)


def test_wait_ends_with_the_tail_of_stderr(farm):
    job = farm.submit("sh", "-c", r"seq 9000 >&2; printf '\033[2Jlast\n' >&2; kill -SEGV $$")
    lines = farm.halter("wait", job, status=139).err.splitlines()
    assert "SIGSEGV" in lines[0] and "agent a1" in lines[0]
    assert lines[1:6] == [f"  | {line}" for line in (8997, 8998, 8999, 9000, r"\x1b[2Jlast")]


def test_halted_tasks_are_shown_with_commands_that_work(farm):
    job = farm.submit("--debug", "--array", "0-1", "--", "echo", "{}")
    addresses = [farm.wait_for_state(job, "halted", task)["debug"]["address"] for task in (0, 1)]
    (farm.cwd / "my farm").symlink_to(farm.dir)
    elsewhere = farm.with_env(HALTER_DIR=None)
    waiter = elsewhere.spawn_halter("wait", job, "--dir", "my farm")
    table = elsewhere.halter("tasks", job, "--dir", "my farm")
    for task, address in enumerate(addresses):
        for text in (address, f"halter debug {job}.{task} --dir 'my farm'"):
            waiter.wait_for_output(text)
            assert text in table.out
    assert f"target remote {addresses[0]}" in table.err
    elsewhere.shell(table.err.rpartition("let it run:")[2])
    assert "released 1 task" in farm.halter("release", f"{job}.1").err
    waiter.wait(0)


def test_forget_deletes_only_jobs_that_have_ended(farm):
    first, second = finish(farm, "true"), finish(farm, "true")
    running = farm.submit("sleep", 99)
    farm.halter("forget", running, status=125)
    farm.halter("forget", first)
    assert "forgot 0 jobs" in farm.halter("forget", "--older-than", "1h").err
    assert ids(farm.json("status")) == [second, running]
    assert "forgot 1 job" in farm.halter("forget", "--older-than", "0").err
    assert ids(farm.json("status")) == [running]
