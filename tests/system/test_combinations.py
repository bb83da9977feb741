"""Features that are used together. Each pair works, or is refused with the reason."""

import re
import shutil
from signal import SIGKILL

import pytest

from crashing import CORE, HOLD, diagnosis_of, functions
from debugging import commands, debug, quicken
from grouping import batch
from harness import wait_for
from harness.browser import Web
from mpi import each_mpi, greetings, one_host, run, subject
from sources import line_marked
from workloads import go

VALGRIND = "--memcheck=valgrind"


def submit_calls(farm, program, *features, status=0):
    result = farm.execute(program("combined_calls", halter=True), *features, status=status)
    return result.err if status else int(result.out)


def bring(farm, executable):
    """By a relative path, so that it is sent."""
    shutil.copy(executable, farm.path("app"))
    return "./app"


# ---- Calls


def test_a_call_is_debugged_with_the_files_that_it_was_sent(farm, program):
    farm.start()
    farm.path("load").write_text("21")
    job = submit_calls(farm, program, "debug", "send", "weight")
    farm.path("load").unlink()
    farm.wait_for_state(job, "halted", task=1)

    weighed = line_marked("weighed", "combined_calls.c")
    session = debug(farm, f"{job}.0", f"until {weighed}", "print load", "set var load = 5")
    assert "weigh (call=" in session and "$1 = 21" in session
    farm.halter("release", job)
    farm.halter("wait", job, status=136)
    farm.halter("fetch", f"{job}.0")
    assert farm.path(f"{job}.0/weight").read_text() == "5 for 0"

    # It divides by zero only if it reads the file again.
    again = debug(farm, f"{job}.1", "continue")
    assert "runs again" in again and re.search(r"SIGFPE.*in share \(", again, re.S)


def test_a_group_of_calls_opens_in_each_ones_function(farm, program):
    farm.start()
    farm.path("load").write_text("22")
    job = submit_calls(farm, program, "debug", "send")
    for task in (0, 1):
        farm.wait_for_state(job, "halted", task=task)
    opening = batch(farm, job)
    assert sorted(re.findall(r"^\[(\S+)\] (\w+) at combined_calls.c", opening, re.M)) == [
        ("0", "weigh"), ("1", "share")]
    farm.halter("wait", job)


# ---- Arrays, and limits


@pytest.mark.alone
def test_an_array_is_profiled_task_by_task(farm, program):
    farm.start()
    job = farm.submit("--array", "4-5", "--profile", "--fetch", "spinning", "--",
                      bring(farm, program("combined_spinner")), "{}", farm.cwd / "go")
    farm.path("app").unlink()

    def busiest():
        profile = farm.json("report", job)["profile"] or {"functions": []}
        return {row["function"]: row["per_task"]["max_task"] for row in profile["functions"]
                if row["function"] in ("even", "odd")}
    wait_for(lambda: len(busiest()) == 2, "samples of both tasks")
    go(farm)
    farm.halter("wait", job)
    assert busiest() == {"even": 4, "odd": 5}
    assert farm.json("report", job)["profile"]["tasks"] == 2
    assert "2 files of 2 tasks" in farm.halter("fetch", job).err


def test_an_unattended_group_does_not_wait_for_a_hold(farm, program):
    farm.start()
    crashing = ["--array", "0-1", *HOLD, "--", program("crash_subject"), "segv"]
    batch(farm, *crashing, status=139)
    assert farm.column(1, "state") == ["failed", "failed"]

    job = farm.submit("--debug", *crashing)
    for task in (0, 1):
        farm.wait_for_state(job, "halted", task=task)
    assert "SIGSEGV" in batch(farm, job, "--report", "session.txt", status=139)
    for task in (0, 1):
        farm.wait_for_state(job, "held", task=task)


def test_a_debugger_hears_of_the_output_limit(farm):
    farm.start()
    quicken(farm)
    session = farm.halter("debug", "--max-output", 100, "--batch", "-ex", "continue", "--", "yes",
                          status=None)  # gdb may see the kill, or first lose its gdbserver
    assert "its stdout passed the limit" in session.err


# ---- MPI


@each_mpi
def test_a_held_rank_and_its_peers_outlast_the_coordinator(network, program, mpi):
    host = network.host("n1")
    coordinator, _ = host.start()
    job = host.submit("--mpi", 2, "--trace", *HOLD, "--", subject(program, mpi), "crash")
    held = host.wait_for_state(job, "held", task=1)
    wait_for(lambda: "MPI_Alltoall" in host.halter("stacks", f"{job}.0").out)
    peer = host.task(job, 0)

    coordinator.restart(SIGKILL)
    wait_for(lambda: host.agents()["a1"]["connected"])
    assert [(row["state"], row["pid"], row["attempts"]) for row in host.tasks(job)] == [
        ("running", peer["pid"], 1), ("held", held["pid"], 1)]
    session = debug(host, f"{job}.1", "backtrace", "print rank")
    assert re.search(r"^#0 .*misstep \(", session, re.M) and "$1 = 1" in session
    wait_for(lambda: re.search("MPI_Alltoall.*waiting for rank 1", host.halter("stacks", job).out))

    host.halter("release", job)
    assert "misstep" in host.halter("wait", job, status=139).err
    assert host.column(job, "state") == ["cancelled", "failed"]


@each_mpi
def test_a_rank_that_aborts_leaves_a_core(network, program, mpi):
    host, _ = one_host(network)
    run(host, 2, subject(program, mpi), "abort", 42, options=CORE, status=42)
    session = debug(host, "1.1", "print code")
    assert "Core was generated" in session and "$1 = 42" in session


def test_each_rank_is_sent_the_program_and_its_files(network, program):
    host, _ = one_host(network)
    host.path("mesh").write_text("wing")
    host.script("start", '#!/bin/sh\nexec ./app >$(cat mesh).$HALTER_TASK\n')
    app = bring(host, subject(program, "mpich"))
    run(host, 2, "./start", options=["--send", "mesh", "--send", app, "--fetch", "wing.*"])
    fetched = [host.path(f"1.{rank}/wing.{rank}").read_text() for rank in (0, 1)]
    assert "".join(fetched) == greetings(2)


@pytest.mark.parametrize("mpi, checker", [("openmpi", "--memcheck"), ("mpich", VALGRIND)])
def test_what_mpi_leaks_for_itself_is_not_blamed_on_the_program(network, program, mpi, checker):
    host, _ = one_host(network)
    run(host, 1, subject(program, mpi), "leak", options=[checker, "--trace"])
    leaks = diagnosis_of(host, "last")["stacks"]
    assert [(functions(leak)[0], leak["bytes"]) for leak in leaks] == [("mislay", 777)]


# ---- The heap checkers


def test_a_misuse_that_gdb_has_seen_is_still_explained(farm, program):
    farm.start()
    quicken(farm)
    session = farm.halter("debug", "--memcheck", "--batch", *commands("continue", "continue"), "--",
                          program("heap_misuse"), "after-free")
    assert "terminated with signal SIGSEGV" in session.out and "use after free" in session.err
    assert [stack["role"] for stack in diagnosis_of(farm, 1)["stacks"]] == [
        "faulted", "freed", "allocated"]


def test_valgrind_holds_a_crash_and_waits_at_no_other_signal(farm):
    farm.start()
    script = "yes | head -n 1; kill -$0 $$"
    aborted, terminated = (farm.submit(VALGRIND, *HOLD, "--", "sh", "-c", script, signal)
                           for signal in ("ABRT", "TERM"))
    farm.halter("wait", terminated, status=143)
    assert farm.output(terminated) == b"y\n"
    farm.wait_for_state(aborted, "held")
    assert re.search(r"^#0 .*kill \(", debug(farm, aborted, "backtrace"), re.M)
    farm.halter("release", aborted)
    assert "SIGABRT" in farm.halter("wait", aborted, status=None).err


def test_a_time_limit_under_valgrind_saves_the_programs_stack(farm, limit, program):
    limit.start()
    job = farm.submit(VALGRIND, *limit.option, "--", program("combined_spinner"), 1, "never")
    wait_for(farm.path("spinning").exists)
    assert "valgrind's own stacks" in farm.halter("stacks", job).out
    limit.run_out(job)
    assert "main at" in farm.halter("wait", job, status=124).err
    [stack] = diagnosis_of(farm, job)["stacks"]
    assert stack["program"] == "combined_spinner" and functions(stack)[-1] == "main"


# ---- Retries


def test_a_retry_moves_a_job_unless_it_has_private_folders(farm, program):
    farm.start()
    farm.path("other").mkdir()
    farm.path("load").write_text("21")
    for options in ([], ["--fetch", "load", "--cwd", "."]):
        job = farm.submit(*options, "--", "printenv", "PWD", "UNSET")
        farm.halter("wait", job, status=1)
        farm.halter("retry", job, "--cwd", "other")
        farm.halter("wait", job, status=1)
        assert farm.output(job).decode() == f"{farm.cwd}/other\n"

    private = [farm.submit(*options, "--", "false", input="load\n")
               for options in (["--fetch", "load"], ["--send", "load"],
                               ["--each-line", "-", "--send", "{}"])]
    for job in [*private, submit_calls(farm, program)]:
        assert "private folders" in farm.halter("retry", job, "--cwd", "other", status=125).err


# ---- Refusals

# The first of each goes with the job, and the second may come with a retry.
CONFLICTS = [
    (["--mpi=2", "--array=0-1"], [], "cannot be an array"),
    (["--mpi=2", "--open"], [], "cannot be open"),
    (["--mpi=2", "--fetch=out.{}"], [], "cannot fetch by {}"),
    (["--array=0-1", "--open"], [], "cannot be open"),
    (["--mpi=2"], ["--max-running=1"], "how many tasks run at once"),
    ([], ["--oversubscribe"], "only the ranks"),
    ([VALGRIND], ["--profile"], "cannot be profiled under valgrind"),
    (["--on-crash=core"], [VALGRIND], "cannot leave a core under valgrind"),
    ([VALGRIND], ["--debug=java"], "stops only for gdb"),
    ([VALGRIND], ["--debug=python"], "stops only for gdb"),
]


def test_a_pair_that_cannot_work_is_refused_wherever_it_is_given(farm):
    farm.coordinator()
    web = Web(farm)
    for first, second, reason in CONFLICTS:
        refusal = farm.halter("submit", *first, *second, "--", "true", status=125).err
        assert reason in refusal
        form = {"options": first + second, "command": ["true"]}
        assert web.json("/api/jobs", form, 400)["error"].strip() in refusal
        if second:
            job = farm.submit(*first, "--", "true")
            farm.halter("cancel", job)
            assert farm.halter("retry", job, *second, status=125).err == refusal

    for way in (["shim"], ["submit", "--from", "-"], ["submit", "--each-line", "-"]):
        refused = farm.halter(*way, VALGRIND, "--on-crash=core", "--", "true",
                              input='{"input": "a"}', status=125)
        assert "cannot leave a core" in refused.err
    assert {job["state"] for job in farm.json("status")} == {"cancelled"}


def test_the_group_debugger_refuses_tasks_that_wait_for_another(farm):
    farm.coordinator()
    for options in (["--array=0-1", VALGRIND], ["--report=r", VALGRIND],
                    ["--mpi=2", "--debug=python"]):
        assert "the group debugger" in farm.halter("debug", *options, "--", "true", status=125).err
    assert farm.json("status") == []


def test_what_calls_cannot_have_is_refused_whichever_comes_first(farm, program):
    farm.coordinator()
    job = submit_calls(farm, program)
    farm.halter("cancel", job)
    for feature, option, reason in [("trace", "--trace", "cannot be traced"),
                                    ("java", "--debug=java", "it is compiled code")]:
        assert reason in submit_calls(farm, program, feature, status=1)
        assert reason in submit_calls(farm, program, feature, "open", status=1)
        assert reason in farm.halter("retry", job, option, status=125).err
    assert [job["tasks"] for job in farm.json("status")] == [2, 0, 0]


# ---- Tasks that submit


def test_a_job_has_none_of_the_probes_or_the_rank_of_the_task_that_submits_it(farm):
    farm.start()
    farm.halter("run", "--mpi", 1, "--trace", "--line-buffered", "--env", "PMIX_MCA_own=kept",
                "--env", "LD_PRELOAD=libm.so.6", "--", "halter", "submit", "--", "env", "-0")
    farm.halter("wait", 2)
    seen = dict(entry.split("=", 1) for entry in farm.output(2).decode().split("\0") if entry)
    assert seen["LD_PRELOAD"] == "libm.so.6"
    assert seen["PMIX_MCA_own"] == "kept"
    assert not [name for name in seen if re.match("PMI_|PMIX_(?!MCA_)|OMPI_COMM_", name)]
