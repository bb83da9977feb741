"""A farm that any release wrote opens whole in this one. stores/write.sh made each of them."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from harness import SOURCE
from workloads import numbers

STORES = SOURCE / "tests/system/stores"
FORMATS = sorted(int(path.name) for path in STORES.iterdir() if path.is_dir())


def pragma(farm, statement):
    with closing(sqlite3.connect(farm.dir / "farm.db")) as database:
        return database.execute(f"PRAGMA {statement}").fetchall()


def schema(folder):
    with closing(sqlite3.connect(folder / "farm.db")) as database:
        return sorted(database.execute("SELECT name, sql FROM sqlite_schema WHERE sql NOT NULL"))


def check_history(farm, version):
    assert [(job["name"], job["state"]) for job in farm.json("status")] == [
        ("squares", "succeeded"), *((None, state) for state in (
            "failed waiting waiting succeeded failed succeeded failed waiting waiting waiting "
            "succeeded" + " cancelled" * (version >= 2)
        ).split())]
    assert farm.output(1) == b"0\n4\n16\n36\n64\n"
    crash = farm.task(2)
    assert (crash["signal"], crash["attempts"], crash["agent"]) == ("SIGSEGV", 2, "node")
    assert farm.output(2) == numbers(1, 5000)
    assert farm.output(2, "--stderr", "--attempt", 1) == b"try 1\n"
    assert farm.output(2, "--log") == b"noted\n"
    assert [task["input"] for task in farm.json("tasks", 5)] == ["long", "a b"]
    farm.halter("fetch", 5, "-o", "fetched")
    assert (farm.cwd / "fetched/5.0/count").read_text() == "14000\n"
    [group] = farm.json("crashes", 6)
    assert (group["tasks"], group["frames"][0]["function"], group["frames"][0]["line"]) == (
        "0-2", "main", 2)
    assert [(task["id"], task["exit_code"]) for task in farm.json("tasks", 7)] == [
        (number, 0) for number in range(300)]
    assert [task["reason"] for task in farm.json("tasks", 8)] == 10 * ["dependency"]
    report = farm.json("report", 12)
    assert [[pair[key] for key in ("from", "to", "count", "bytes")]
            for pair in report["mpi"]["messages"]] == [[0, 1, 1, 4]]
    assert "pass.c:9" in farm.halter("report", 12).out
    assert "main;sleep" in farm.halter("report", 12, "--format", "folded").out
    if version >= 2:
        assert [(task["id"], task["state"], task["attempts"]) for task in farm.tasks(13)] == [
            (number, "cancelled", 0) for number in range(4)]


@pytest.mark.parametrize("version", FORMATS)
def test_a_stopped_farm_is_read_and_left_as_it_was(farm, version):
    shutil.copytree(STORES / str(version), farm.dir)
    check_history(farm, version)
    assert (farm.dir / "farm.db").read_bytes() == (STORES / str(version) / "farm.db").read_bytes()


@pytest.mark.parametrize("version", FORMATS)
def test_a_farm_resumes_and_its_old_access_files_still_work(farm, version):
    old = STORES / str(version)
    shutil.copytree(old, farm.dir)
    coordinator = farm.coordinator()
    check_history(farm, version)
    [address] = json.loads(farm.client_access.read_text())["addresses"]
    farm.agent("--access", old / "agent.access", "--connect", address, name="later")
    farm.halter("wait", 3, "--access", old / "client.access", "--connect", address, status=130)
    farm.halter("wait", 4)
    assert farm.output(3) == 6 * b"hello\n"
    assert [task["id"] for task in farm.json("tasks", 3, "--state", "cancelled")] == [5, 6, 7, 8]
    assert farm.output(4) == b"5000\n"
    for job, output in {9: b"14000 long\n1 a b\n", 10: b"second\nfirst\n", 11: b"0\n1\n"}.items():
        farm.halter("wait", job)
        assert farm.output(job) == output
    if version >= 2:
        farm.halter("retry", "13.1-2")
        farm.halter("wait", 13, status=130)
        assert farm.output(13) == b"1\n2\n"
    assert farm.submit("true") == 13 + (version >= 2)
    coordinator.stop()
    assert pragma(farm, "user_version") == [(FORMATS[-1],)]
    assert pragma(farm, "integrity_check") == [("ok",)]


def test_a_job_with_options_that_are_now_refused_can_be_retried(farm):
    coordinator = farm.coordinator()
    job = farm.submit("--mpi", 2, "--fetch", "out.??", "--", "true")
    farm.halter("cancel", job)
    coordinator.stop()
    with closing(sqlite3.connect(farm.dir / "farm.db")) as database, database:
        [(spec,)] = database.execute("SELECT spec FROM job")
        database.execute("UPDATE job SET spec = ?", [spec.replace(b"out.??", b"out.{}")])
    farm.coordinator()
    assert "cannot fetch by {}" in farm.halter("retry", job, "--retries", 1, status=125).err
    farm.halter("retry", job)
    assert farm.column(job, "state") == ["waiting", "waiting"]


def test_the_format_changes_only_with_its_number(farm):
    farm.coordinator().stop()
    [(version,)] = pragma(farm, "user_version")
    assert FORMATS == list(range(1, version + 1))
    newest = shutil.copytree(STORES / str(version), farm.cwd / "newest")
    assert schema(farm.dir) == schema(newest)


@pytest.mark.parametrize("command", ["status", "coordinator", "up"])
def test_a_later_format_is_refused_and_left_alone(farm, command):
    shutil.copytree(STORES / str(FORMATS[-1]), farm.dir)
    pragma(farm, f"user_version = {FORMATS[-1] + 1}")
    before = (farm.dir / "farm.db").read_bytes()
    assert "newer release" in farm.halter(command, status=125).err
    assert (farm.dir / "farm.db").read_bytes() == before


def test_a_file_that_is_no_store_is_named_and_left_alone(farm):
    farm.dir.mkdir()
    (farm.dir / "farm.db").write_bytes(b"my notes\n" * 100)
    assert "not a database" in farm.halter("up", status=125).err
    assert (farm.dir / "farm.db").read_bytes() == b"my notes\n" * 100
