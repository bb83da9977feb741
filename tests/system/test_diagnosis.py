"""What is said of a task that crashed: by `run` and `wait`, `crashes` and `explain`."""

import os
import re
import shutil
import socket
from signal import SIGKILL

import pytest

from harness import wait_for
from harness.processes import read_proc
from sources import PROGRAMS, line_marked


def line_of(mark, source="stacks_subject.c"):
    return line_marked(mark, source)


def places(frames):
    return [(frame["function"], frame["line"]) for frame in frames if frame["kind"] == "program"]


def crash(farm, *command, status=139):
    """What `run` says, and the diagnosis."""
    said = farm.halter("run", "--on-crash", "trace", "--", *command, status=status).err
    return said, farm.json("explain", "last")[0]["diagnosis"]


def test_run_shows_the_fault_the_line_the_other_threads_and_the_next_step(farm, program):
    farm.start()
    said = farm.halter("run", "--", program("stacks_subject", "-O2"), "threads", 1, cwd=PROGRAMS,
                       status=139).err
    lines = [" ".join(line.split()) for line in said.splitlines()]
    assert lines[1:5] == [
        "stacks_subject got SIGSEGV at address 0x0: a null pointer was used",
        f"> #0 store at stacks_subject.c:{line_of('the fault')} (inlined)",
        f"{line_of('the fault')} | *nowhere = value; /* the fault */",
        f"#1 null at stacks_subject.c:{line_of('the inlined call')}",
    ]
    assert sum(map(int, re.findall(r"(\d) other threads? of stacks_subject", said))) == 3
    assert lines[-1] == "debug it: halter debug 1.0"
    assert "_start" not in said and "start_thread" not in said
    assert "_start" in farm.halter("explain", "1.0").out
    assert farm.halter("wait", 1, cwd=PROGRAMS, status=139).err == said

    said = farm.halter("run", "--", program("stacks_subject", "-O2"), "assert", 1, status=134).err
    assert re.search(r"#0-\d +\w*assert_fail in libc.so.6\n +> #\d +check_size at ", said)

    said = farm.halter("run", "--", program("stacks_subject", "-O2"), "mixed", 4, status=139).err
    assert "stack overflow" in said and "recursion" in said and len(said.splitlines()) < 15


def test_cxx_and_fortran_names_read_as_they_were_written(farm, program):
    farm.start()
    _, diagnosis = crash(farm, program("stacks_cxx"))
    [(inner, line), (outer, _), (main, _)] = places(diagnosis["stacks"][0]["frames"])
    assert (outer, main) == ("mesh::Grid<double>::at(int) const", "main")
    assert inner.startswith(outer + "::{lambda") and line == line_of("the fault", "stacks_cxx.cpp")

    _, diagnosis = crash(farm, program("stacks_fortran"))
    found = places(diagnosis["stacks"][0]["frames"])
    assert [name for name, _ in found] == ["heat::assign", "heat::relax", "simulate", "main"]
    assert found[0][1] == line_of("the fault", "stacks_fortran.f90")


def test_names_come_from_wherever_the_build_left_them(farm, program):
    farm.start()
    expected = [("store", line_of("the fault")), ("null", line_of("the inlined call"))]
    built = program("stacks_subject", "-O2")
    farm.execute("objcopy", "--only-keep-debug", built, "apart.debug")
    farm.execute("objcopy", "--strip-all", "--add-gnu-debuglink=apart.debug", built, "apart")
    farm.execute("objcopy", "-R", ".debug_aranges", "-R", ".note.gnu.build-id", built, "unindexed")
    for command in ("./apart", "./unindexed", program("stacks_subject", "-O2", "-gsplit-dwarf")):
        _, diagnosis = crash(farm, command, "null", 0)
        assert places(diagnosis["stacks"][0]["frames"])[:2] == expected, command

    # These copies share a build id, and none may stand in for the next.
    for option, name in (("--strip-all", None), ("--strip-debug", "null")):
        farm.execute("objcopy", option, built, option[2:])
        said, diagnosis = crash(farm, f"./{option[2:]}", "null", 0)
        assert places(diagnosis["stacks"][0]["frames"])[0] == (name, None)
        assert "build it with -g" in said
    assert "store at" in crash(farm, built, "null", 0)[0]


@pytest.mark.parametrize("stripping", [[], ["--remove-section=.note.gnu.build-id"]])
def test_a_replaced_program_gives_no_names(farm, program, stripping):
    farm.start()
    for name, flags in (("subject", ["-O2"]), ("newer", [])):
        farm.execute("objcopy", *stripping, program("stacks_subject", *flags), name)
    job = farm.submit("--", "./subject", "hang", 0)
    pid = farm.wait_for_state(job, "running")["pid"]
    wait_for(lambda: farm.output(job))
    os.replace(farm.cwd / "newer", farm.cwd / "subject")
    farm.kill(pid, 11)
    said = farm.halter("wait", job, status=139).err
    assert "has been replaced since" in said and "stacks_subject.c" not in said


def test_no_debuginfod_server_is_asked(farm, program):
    with socket.create_server(("127.0.0.1", 0)) as server:
        farm.coordinator()
        farm.agent(env={"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}",
                        "DEBUGINFOD_TIMEOUT": 1, "DEBUGINFOD_RETRY_LIMIT": 0})
        farm.execute("objcopy", "--strip-all", program("stacks_subject"), "stripped")
        crash(farm, "./stripped", "null", 0)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_runtimes_message_is_quoted_rather_than_its_appendices(farm, program):
    farm.start()
    own_reports = [f"--env={name}SAN_OPTIONS=" for name in ("A", "L", "UB")]
    for command, message in [
            ([program("crash_bounds", "-fcheck=bounds")], "Fortran runtime error: Index '4'"),
            ([program("debuggee", "-fsanitize=address"), "freed"], "SUMMARY: AddressSanitizer: ")]:
        farm.halter("run", *own_reports, "--", "sh", "-c",
                    '"$0" "$@"; echo afterwards >&2; exit 3', *command, status=3)
        said = farm.halter("crashes", "last").out
        assert f"  | {message}" in said and "  | afterwards\n" in said


def test_a_source_file_that_has_changed_is_not_quoted(farm):
    farm.start()
    (farm.cwd / "a\x1b.c").write_text("int main(void) {\r\n\t*(int *)0 = 1; /* \x1b[2J */\r\n}\r\n")
    farm.execute("gcc", "-g", "a\x1b.c")
    said, _ = crash(farm, "./a.out")
    assert "main at a\\x1b.c:2\n" in said and "2 | *(int *)0 = 1; /* \\x1b[2J */\n" in said
    (farm.cwd / "a\x1b.c").write_text("another\nfile\n")
    os.utime(farm.cwd / "a\x1b.c", ns=(0, (farm.cwd / "a.out").stat().st_mtime_ns + 10**9))
    assert " | " not in farm.halter("explain", "last").out


def test_a_symbolizer_that_hangs_or_dies_costs_only_that_files_names(farm, program, clock):
    patience = clock("halter-agent")
    farm.coordinator()
    farm.agent(env=patience.env)
    for name in ("killed", "hung"):
        (farm.cwd / f"{name}.debug").touch()
        farm.execute("objcopy", "--strip-all", f"--add-gnu-debuglink={name}.debug",
                     program("stacks_subject", "-O2"), name)
        (farm.cwd / f"{name}.debug").unlink()
        os.mkfifo(farm.cwd / f"{name}.debug")  # opening it never ends
        job = farm.submit("--on-crash", "trace", "--", f"./{name}", "assert", 0)
        [stuck] = wait_for(lambda: [pid for pid in farm.pids("halter-symbolizer")
                                    if f"/{name}\n".encode() in read_proc(pid, "maps")])
        assert farm.halter("run", "--", "echo", "meanwhile").out == "meanwhile\n"
        if name == "killed":
            farm.kill(stuck, SIGKILL)
        else:
            patience.skip(20)
            farm.halter("run", "--", "true")  # which wakes the agent
        said = farm.halter("wait", job, status=134).err
        assert f"no names from {farm.cwd / name}" in said and "assert_fail" in said
        assert re.search(rf"0x[0-9a-f]+ in {name}", said)
    assert "check_size" in crash(farm, program("stacks_subject"), "assert", 0, status=134)[0]


def test_failures_group_by_cause_across_agents_builds_and_depths(farm, program):
    coordinator, _ = farm.start()
    farm.agent()
    shutil.copy(program("stacks_subject"), farm.cwd / "build0")
    shutil.copy(program("stacks_subject", "-O0", "-fstack-protector-all"), farm.cwd / "build1")
    script = "exec ./build$((HALTER_TASK / 30)) mixed $HALTER_TASK"
    said = farm.halter("run", "--array", "0-59", "--on-crash", "trace", "sh", "-c", script,
                       status=None).err
    assert said.count("the same in 10 tasks") == 6 and "halter crashes 1" in said
    assert len(said[said.index("halter: task"):].splitlines()) < 50
    assert {task["agent"] for task in farm.tasks(1)} == {"a1", "a2"}

    coordinator.restart()
    groups = farm.json("crashes", 1)
    assert [(group["tasks"], group["count"]) for group in groups] == [
        (",".join(map(str, range(way, 60, 6))), 10) for way in range(6)]
    assert [(group["signal"], group["exit_code"]) for group in groups] == [
        ("SIGSEGV", None), ("SIGABRT", None), ("SIGABRT", None), ("SIGSEGV", None),
        ("SIGSEGV", None), (None, 3)]
    assert [places(group["frames"])[0] for group in groups[:4]] == [
        ("store", line_of("the fault")), ("check_size", line_of("one assertion")),
        ("check_sign", line_of("another assertion")), ("descend", line_of("the bottom"))]
    assert groups[4]["detail"] == "stack overflow" and groups[5]["frames"] == []

    text = farm.halter("crashes", 1).out
    assert text.startswith("60 failures, 6 causes\n\n[0,6,12,")
    assert re.findall(r"halter debug (\S+)", text) == [f"1.{task}" for task in range(6)]
    assert [group["tasks"] for group in farm.json("crashes", "1.6-7,12")] == ["6,12", "7"]


def test_more_failures_than_a_page_holds_are_all_counted(farm):
    farm.start()
    (farm.cwd / "tasks").write_text('{"command": ["false"]}\n'
                                    + '{"command": ["true"], "after": [0]}\n' * 4500)
    job = farm.submit("--from", "tasks")
    later = farm.submit("--array", "0-9", "--after", job, "--", "true")
    assert "4500 tasks" in farm.halter("wait", job, status=1).err
    assert [(group["tasks"], group["reason"]) for group in farm.json("crashes", job)] == [
        ("1-4500", "dependency"), ("0", "exit")]
    farm.halter("wait", later, status=None)
    assert [group["tasks"] for group in farm.json("crashes", f"{later}.3-20")] == ["3-9"]


def test_a_held_task_is_explained_at_once_and_is_the_one_to_debug(farm, program):
    farm.start()
    run = farm.spawn_halter("run", "--array", "0-5", "--on-crash", "hold", "--",
                            program("stacks_subject"), "null", "{}")
    run.wait_for_output("halter release")
    assert "store at" in run.err and "is held" in run.err

    def the_group():
        [group] = farm.json("crashes", 1)
        return group["count"] == 6 and group
    group = wait_for(the_group)
    assert farm.task(1, group["example"])["state"] == "held"
    assert group["signal"] == "SIGSEGV" and group["frames"][0]["function"] == "store"
    farm.halter("release", 1)
    run.wait(139)
    assert [(group["tasks"], group["held"]) for group in farm.json("crashes", 1)] == [("0-5", None)]


def test_a_crash_that_was_not_watched_says_how_to_catch_it(farm, program):
    farm.start()
    said = farm.halter("run", "--on-crash", "off", "--", program("stacks_subject"), "null", 0,
                       status=139).err
    farm.shell(re.search(r"to catch its stack: (.*)", said)[1])
    assert "store at" in farm.halter("wait", 1, status=139).err
    assert farm.json("explain", "1.0", "--attempt", 1)[0]["diagnosis"]["kind"] == "unwatched"


def test_leaks_are_reported_though_the_tasks_succeed(farm):
    (farm.cwd / "leak.c").write_text("#include <stdlib.h>\nint main(void) {\n"
                                     "for (int i = 0; i < 9; i++) if (!malloc(40)) return 1;\n}")
    farm.execute("gcc", "-g", "leak.c")
    said = farm.halter("run", "--array", "0-2", "--memcheck", "--", "./a.out").err
    assert "succeeded" in said and "the same in 3 tasks" in said and "main at leak.c:3" in said
    assert farm.halter("crashes", 1).out.startswith("no failures; something is amiss in 3 tasks")
    assert farm.json("crashes", 1, "--state", "failed") == []
