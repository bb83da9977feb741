"""--profile, and what `halter report` makes of it.

HALTER_PROFILE_LONG=1 has the program that must notice nothing run for longer, and several at once.
"""

import os
import shutil
from signal import SIGKILL

from pytest import approx, mark

from harness import wait_for
from mpi import one_host, run, wrapper_flags
from sources import PROGRAMS, line_with

pytestmark = mark.alone

LONG = bool(os.environ.get("HALTER_PROFILE_LONG"))
SUBJECT = PROGRAMS / "profile_subject.c"


def report(farm, job="last", *options):
    return farm.halter("report", job, "--format", "json", *options).json()


def functions(farm, job="last"):
    profile = report(farm, job)["profile"]
    return {row["function"]: row for row in profile["functions"]} if profile else {}


def folded(farm, job="last"):
    lines = farm.halter("report", job, "--format", "folded").out.splitlines()
    return {stack: int(time) / 1e6 for stack, time in (line.rsplit(" ", 1) for line in lines)}


def forbid(program, call):
    """A wrapper under which the system call fails."""
    return program("watch_forbid", f"-DFORBIDDEN=SYS_{call}")


def profile_of(farm, *arguments):
    """The figures that the task printed."""
    return [float(word) for word in farm.halter("run", "--profile", *arguments).out.split()]


def test_a_split_is_measured_without_privilege_and_compared(stranger, program):
    subject = shutil.copy(program("profile_subject", "-O2"), stranger.cwd)
    stranger.start()
    stranger.halter("run", "--profile", "--", subject, "split", 0.2, 1)
    heavy, light = profile_of(stranger, "--", subject, "split", 2, 1)
    os.remove(subject)

    whole = report(stranger)
    first, second, *_ = whole["profile"]["functions"]
    assert (first["function"], second["function"]) == ("heavy", "light")
    share = first["total_seconds"] / (first["total_seconds"] + second["total_seconds"])
    assert share == approx(heavy / (heavy + light), abs=0.03)
    line = whole["profile"]["lines"][0]
    assert (line["file"], line["line"]) == (str(SUBJECT), line_with("the heavy line", SUBJECT))
    assert whole["notes"] == []

    text = " ".join(stranger.halter("report", "last").out.split())
    assert f"computing in heavy. Its hottest line is {SUBJECT.name}:{line['line']} " in text
    stacks = folded(stranger)
    assert max(stacks, key=stacks.get) == "profile_subject;main;split;heavy"

    changes = report(stranger, 2, "--compare", 1)["changes"]
    assert next(change["text"] for change in changes
                if change["kind"] == "slower-function").startswith("heavy takes ")
    assert "own time changed most" in stranger.halter("report", 2, "--compare", 1).out


def test_every_thread_and_child_is_followed_and_its_time_sorted(farm, program):
    """Unoptimized and unwatched, since those are the hard ways to unwind and to stop."""
    computing, reading, sleeping = profile_of(farm, "--on-crash=off", "--", "sh", "-c",
                                              '"$0" kinds 0.5; exit', program("profile_subject"))
    profile = report(farm)["profile"]
    rows = functions(farm)
    kinds = {kind: row["seconds"] for kind, row in profile["kinds"].items()}
    assert rows["heavy"]["total_seconds"] + rows["light"]["total_seconds"] == approx(computing,
                                                                                     rel=0.25)
    assert rows["await_input"]["total_seconds"] == approx(reading, rel=0.25)
    assert rows["usleep"]["self_seconds"] == approx(sleeping, rel=0.25)
    assert kinds["io"] >= rows["read"]["self_seconds"] * 0.9 and kinds["mpi"] == 0
    assert kinds["waiting"] >= rows["usleep"]["self_seconds"] * 0.9
    assert rows["loiter"]["idle_seconds"] > max(sleeping, 4 * rows["loiter"]["total_seconds"])
    assert line_with("the sleeping line", SUBJECT) in (row["line"] for row in profile["lines"][:4])
    assert {"profile_subject;main;kinds;descend;descend;heavy", "profile_subject;labour;light",
            "[idle];profile_subject;loiter;pause"} <= set(folded(farm))

    task = farm.task("last")
    assert profile["cpu_seconds"] == approx(task["user_time"] + task["system_time"], abs=0.03)
    assert 32 << 20 <= profile["bytes_written"] < 33 << 20
    assert 32 << 20 <= profile["peak_memory"] < 64 << 20
    assert len([stretch for stretch in profile["timeline"] if stretch["io"]["mean"] > 0.9]) > 1


@mark.parametrize("way", ["snapshots", "stops"])
def test_a_program_that_sleeps_polls_or_blocks_notices_nothing(farm, program, way):
    farm.coordinator()
    farm.spawn(*([forbid(program, "perf_event_open")] if way == "stops" else []),
               farm.executable, "agent", "--slots", 12)
    patient = [program("profile_patient"), 10 if LONG else 0.3]
    jobs = [farm.submit("--profile", "--on-crash=off", "--array", "1-4" if LONG else "1", "--",
                        *patient, *(["never stopped"] if way == "snapshots" else []))]
    if way == "stops":
        jobs += [farm.submit("--profile", *options, "--", *patient)
                 for options in ([[], ["--on-crash=trace"]] if LONG else [[]])]
    for job in jobs:
        farm.halter("wait", job)
        assert set(farm.output(job).splitlines()) == {b"noticed nothing"}
        whole = report(farm, job)
        sampled = {row["function"] for row in whole["profile"]["functions"] if row["total_seconds"]}
        assert {"in_sleep", "in_poll", "in_epoll", "in_sigtimedwait", "in_recv",
                "transfer"} <= sampled
        assert way == "stops" or whole["notes"] == []


def test_a_snapshot_tells_reading_that_never_blocks(farm, program):
    farm.halter("run", "--profile", "--", program("profile_subject"), "zeros", 0.5)
    kinds = report(farm)["profile"]["kinds"]
    assert kinds["io"]["seconds"] > kinds["compute"]["seconds"]
    stacks = folded(farm)
    assert any(stack.endswith(";[kernel I/O]") for stack in stacks)


def test_short_processes_are_not_taken_for_forbidden_ones(stranger):
    stranger.halter("run", "--profile", "--", "sh", "-c", "for i in $(seq 100); do /bin/true; done")
    assert report(stranger)["notes"] == []


def test_a_live_task_is_reported_on_debugged_and_outlives_halters_parts(farm, program):
    def samples():
        return (report(farm, job)["profile"] or {"samples": 0})["samples"]

    coordinator, _ = farm.start()
    job = farm.submit("--profile", "--", program("profile_subject"), "until", "go")
    wait_for(lambda: "usleep" in functions(farm, job), "a report of the running job")
    assert "profile_subject.c" in farm.halter("stacks", job).out
    gdb = farm.halter("debug", f"{job}.0", "--batch", "-ex", "break heavy", "-ex", "continue",
                      "-ex", "delete", "-ex", "shell sleep 0.5", "-ex", "detach")
    assert "Breakpoint 1, heavy" in gdb.out

    before = samples()
    for program_name in "halter-examiner", "halter-symbolizer":
        for pid in farm.pids(program_name):
            farm.kill(pid, SIGKILL)
    coordinator.restart()
    wait_for(lambda: samples() > before, "more samples")
    (farm.cwd / "go").touch()
    farm.halter("wait", job)
    task = farm.task(job)
    assert task["attempts"] == 1
    assert report(farm, job)["profile"]["seconds"] < task["end_time"] - task["start_time"] - 0.5


def test_a_crash_under_a_script_keeps_its_stack_and_its_profile(farm, program):
    farm.halter("run", "--profile", "--", "sh", "-c", '"$0" crash 0.3; exit',
                program("profile_subject"), status=139)
    assert farm.json("crashes", "last")[0]["frames"][0]["function"] == "main"
    assert "heavy" in functions(farm)


def test_calls_that_share_a_host_have_a_profile_each(farm, program):
    job = int(farm.execute(program("calls", halter=True), "--profile", "shell:sleep 0.2",
                           "shell:sleep 0.2", "shell:sleep 0.2", env={"DIARY": "/dev/null"}).out)
    farm.halter("wait", job)
    profile = report(farm, job)["profile"]
    assert len({task["pid"] for task in farm.tasks(job)}) < profile["tasks"] == 3
    assert profile["kinds"]["waiting"]["per_task"]["min"] > 0.1


def test_what_cannot_be_sampled_is_said(farm, program):
    farm.coordinator()
    refused = farm.halter("submit", "--profile", "--memcheck=valgrind", "--", "true", status=125)
    assert "cannot be profiled under valgrind" in refused.err
    farm.spawn(program("watch_forbid"), forbid(program, "perf_event_open"), farm.executable,
               "agent", env={"LSAN_OPTIONS": "detect_leaks=0"})  # the leak check needs ptrace too
    farm.halter("run", "--", "true")
    assert report(farm)["profile"] is None
    assert "--profile" in farm.halter("report", "last", "--format", "folded", status=125).err

    farm.halter("run", "--profile", "--", program("profile_subject"), "kinds", 0.2)
    assert any("ptrace is forbidden" in note for note in report(farm)["notes"])
    assert {"[no stack]", "usleep"} <= set(functions(farm))


def test_ranks_are_compared_and_their_mpi_time_is_at_its_line(network, program):
    host, _ = one_host(network)
    subject = program("profile_subject", "-DWITH_MPI", *wrapper_flags("mpicc", "openmpi"))
    run(host, 2, subject, "mpi", 1, options=["--profile", "--trace"])
    computing = float(host.output("last.1"))

    whole = report(host)
    rows = functions(host)
    assert rows["heavy"]["per_task"] == {
        "min": 0, "mean": approx(computing / 2, rel=0.25), "max": approx(computing, rel=0.25),
        "max_task": 1}
    assert rows["MPI_Barrier"]["per_task"]["max_task"] == 0
    assert rows["MPI_Barrier"]["self_seconds"] == approx(computing, rel=0.4)
    assert whole["profile"]["kinds"]["mpi"]["seconds"] > rows["MPI_Barrier"]["self_seconds"]
    barrier = line_with("barrier's line", SUBJECT)
    [line] = (row for row in whole["profile"]["lines"] if row["line"] == barrier)
    assert line["self_seconds"] >= rows["MPI_Barrier"]["self_seconds"] * 0.99
    assert whole["mpi"]["calls"]["MPI_Barrier"]["count"] == 2
