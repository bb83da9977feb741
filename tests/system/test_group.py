"""The group debugger's commands, on arrays over two agents."""

import csv
import json
import os
import re
import signal

import pytest

from grouping import Group, batch, functions_in, line_of, who_said
from harness import process_state, wait_for
from test_cli_terminal import Terminal


@pytest.fixture
def pair(farm):
    farm.start()
    farm.agent()
    return farm


@pytest.fixture
def four(program):
    return lambda how, *options: ["--array", "0-3", *options, "--", program("group_subject"), how]


def at(mark, function="main"):
    return f"{function} at group_subject.c:{line_of(mark)}"


def test_equal_answers_are_shown_once(pair, four):
    group = Group(pair, *four("calm"))
    assert f"[0-3] {at('first')}\n" in group.opening
    assert f"[0-3] {at('begins')}\n" in group.do("n 2", "next", "l")
    assert group.do("p n").splitlines() == [
        "[0-2] 100", "[3] -1", "  min -1 [3], max 100 [0-2], outliers [3]  ███▁"]
    assert group.do("p/x grid.size", "print nothing", "ptype total", "p grid.cells[1]@2") == (
        '[0-3] 0x6\n[0-3] No symbol "nothing" in current context.\n[0-3] type = int\n'
        "[0-3] {2, 3}\n")
    assert "[0-2] n = 100\n[3] n = -1\n" in group.do("i lo")
    assert f"[0-3] thread 1: selected, {at('begins')}" in group.do("info threads")
    assert re.findall(r"^\[\S+\]", group.do("list"), re.MULTILINE) == ["[0-3]"]

    assert group.do("nan grid.cells") == "[0-2] no NaN or infinity\n[3] 1 NaN at [4]\n"
    assert "[0-2] 6 numbers, min 1 at [0], max 6 at [5], mean 3.5\n" in group.do("sum grid.cells")
    assert group.do("compare grid").splitlines() == [
        "[0-2] .cells[4] = 5", "[3] .cells[4] = nan(0x8000000000000)", "1 of 8 elements differs."]
    assert "Saved 24 rows" in group.do("save cells.csv grid.cells")
    rows = list(csv.DictReader(pair.path("cells.csv").open()))
    assert rows[22] == {"task": "3", "index": "4", "element": "[4]", "value": "nan"}

    assert "[3]: 1 of 4" in group.do("focus where n < 0")
    group.do("group odd", "set var n = 7", "focus all")
    assert group.do("on odd p n", "on 0-1 p n") == "[3] 7\n[0-1] 100\n"
    for mistake, complaint in [("focus 9", "No task"), ("focus even", "no group"),
                               ("run", "not for a group"), ("delete 5", "no breakpoint"),
                               ("end", "No block is open"),
                               ("frame 7", "no such frame"), ("frobnicate", "Undefined")]:
        assert complaint in group.do(mistake)
    assert "[0-3] exited normally" in group.do("continue")
    group.quit()
    assert "[3] task 3 has 7 and 6\n" in group.process.out


def test_points_apply_to_the_focus(pair, four):
    group = Group(pair, *four("wait"))
    group.do("trace add amount, total * 2, nothing", "focus 0,3")
    assert group.do("b add if amount == 2") == (
        f"[0,3] Breakpoint 2 at group_subject.c:{line_of('add')}\n")
    stops = group.do("focus all", f"tbreak {line_of('added')}", "c")
    assert who_said("Tracepoint 1, pass 1: amount = 1, total * 2 = 0, nothing = <No symbol",
                    stops) == [0, 1, 2, 3]
    assert f"[0,3] Breakpoint 2, {at('add', 'add')}\n" in stops
    assert f"[1-2] Temporary breakpoint 3, {at('added')}\n" in stops
    group.process.wait_for_output("[2] task 2 begins\n")
    tree = group.do("bt")
    assert "[0-3] group_subject:" in tree and "[0,3]   |  add at " in tree

    group.do("delete 1", "disable 2", "focus 0,3")
    assert "[0,3] #1 main at" in group.do("up")
    assert "[0,3] Returned 3, main" in group.do("down", "finish")
    assert "[0,3] Watchpoint 4, from 3 to 6, add" in group.do("watch total", "continue")
    assert "; 2 hits; disabled in 0,3" in group.do("info break")
    assert "[0,3] Temporary breakpoint 3" in group.do("delete 4", "continue")

    # Task 3 never gets to the last line.
    group.do("focus all", "set patience 1s")
    printed = group.do(f"until {line_of('last')}")
    assert "3] still running" in printed
    group.do("set patience 60s", "on 0-2 wait")
    assert group.do("p total") == "[0-2] 6\n[3] is running\n"
    wait_for(lambda: process_state(pair.task(1, 3)["pid"]) == "S")
    group.interrupt()
    group.process.wait_for_output("[3] wait_for at")
    assert "[0] killed" in group.do("on 0 kill")
    assert "[1-3] detached" in group.do("detach")
    pair.path("go").touch()
    pair.halter("wait", 1, status=128 + signal.SIGKILL)
    assert pair.output("1.3") == b"task 3 begins\ntask 3 has -1 and 6\n"


def test_nothing_passes_for_equal_that_is_not(pair, four):
    group = Group(pair, *four("calm"))
    group.do(f"until {line_of('begins')}", "set print elements 2")
    assert group.do("p grid.cells").splitlines() == [
        "[0-2] {1, 2...}", "[3] {1, 2...}",
        "  They differ past what is shown; `compare` says where."]
    assert group.do("p grid.name[0]@4") == '[0-3] "gr"...\n'
    assert "[0-2] 1: grid.cells = {1, 2...}\n[3] 1: " in group.do("display grid.cells")
    assert "[3] -1\n" in group.do("undisplay", "set output-radix 16", "compare n")
    assert group.do("on 3 set n++", "p n").startswith("[0-2] 100\n[3] 0\n")
    assert "takes a format" in group.do("compare/x n")
    assert group.do("set $mine = task / 2", "p $mine").startswith("[0-1] 0\n[2-3] 1\n")
    assert group.do("p $ + $$").startswith("[0-1] 100\n[2] 101\n[3] 1\n")

    # The call is made once, although its result is read twice.
    assert group.do("p grid.cells[add(1) - 1]@6").startswith("[0-2] {1, 2...}\n[3] {1, 2...}\n")
    assert group.do("p total") == "[0-3] 1\n"
    traced = group.do("trace add grid.cells", f"until {line_of('added')}")
    assert "[3] Tracepoint 1, pass 1: grid.cells = {1, 2...}\n" in traced


def test_gdbs_short_forms(pair, four):
    group = Group(pair, *four("calm"))
    group.do("break add", "continue")
    assert functions_in(group.do("bt 1")) == ["add"]
    assert functions_in(group.do("bt")) == ["main", "add"]
    assert f"[0-3] Breakpoint 2 at group_subject.c:{line_of('add')}" in group.do("b if amount == 3")
    assert "Breakpoint 2: if amount" in group.do("info break 2")
    assert "[0-3] 3\n" in group.do("disable breakpoints 1", "continue", "p amount")
    assert "No breakpoints" in group.do("delete 1-2", "info break")


def test_tasks_that_gdb_cannot_run_are_not_left_hanging(farm, four, program):
    farm.start(slots=4)
    group = Group(farm, "--array", "0-1", "--", program("group_containers", "-fopenmp"))
    group.do(f"break {line_of('arrives', 'group_containers.cpp')}", "continue", "delete")
    assert "Cannot run: " in group.do("break *1", "continue")
    assert "[0-1] exited normally" in group.do("delete", "continue")
    group.quit()

    printed = batch(farm, *four("calm"), script=["break *1"], status=1)
    assert "Cannot run: " in printed and farm.status(2)["state"] == "succeeded"


def test_a_report_has_hits_traces_crashes_and_the_jobs_status(pair, four):
    script = ["trace add amount", f"break {line_of('begins')} if task == 1"]
    batch(pair, "--report", "r.json", *four("crash"), script=script, status=128 + signal.SIGSEGV)
    report = json.loads(pair.path("r.json").read_text())

    def events(kind, **fields):
        return [event for event in report["events"]
                if event["kind"] == kind and fields.items() <= event.items()]
    assert sum(event["count"] for event in events("trace", text="amount = 3")) == 4
    assert events("hit", tasks="1", line=line_of("begins"), point=2)
    assert events("crash", tasks="3", function="misbehave", line=line_of("crash"))
    assert events("value", tasks="3", function="main", subject="n", text="-1")
    assert any((branch["tasks"], branch["function"], branch["depth"]) == ("3", "misbehave", 2)
               for stacks in events("stacks") for branch in stacks["branches"])
    assert (report["state"], report["status"]) == ("failed", 139)
    assert pair.output("1.3") == b"task 3 begins\n"


def test_a_condition_is_judged_in_each_task_of_a_gdb(farm, four):
    farm.start(slots=4)
    script = [f"until {line_of('begins')}", "break add if amount == 1 && grid.cells[4] != 5",
              f"tbreak {line_of('added')}", "trace add amount", "condition 3 total == 3",
              "on 3 continue", "on 0-2 continue", "quit"]
    printed = batch(farm, *four("calm"), script=script)
    assert "[3] Breakpoint 1, add" in printed and "[0-2] Temporary breakpoint 2" in printed
    assert who_said("Tracepoint 3, pass", printed) == [0, 1, 2]
    assert who_said("Tracepoint 3, pass 1: amount = 3", printed) == [0, 1, 2]


def test_memcheck_stops_at_the_error_and_reports_leaks(pair, four):
    printed = batch(pair, *four("overflow", "--memcheck"), status=139)
    assert f"[3] Received SIGSEGV, Segmentation fault, {at('overflow', 'misbehave')}" in printed
    assert "[3] failed: heap-error" in printed
    batch(pair, "--report", "r.txt", *four("leak", "--memcheck"))
    text = pair.path("r.txt").read_text()
    assert "succeeded: leaks" in text and f"group_subject.c:{line_of('leak')}" in text
    assert "Exit status: 0" in text


@pytest.mark.parametrize("leave", ["detach", "disconnect"])
def test_a_forbidden_call_kills_tasks_that_the_group_has_left(farm, program, leave):
    farm.start()
    job = farm.submit("--debug", "--array", "0-1", "--", program("forbidden_call"))
    for task in (0, 1):
        farm.wait_for_state(job, "halted", task=task)
    assert "SIGSYS" in batch(farm, job, script=["continue", leave], status=None)
    farm.halter("release", job)
    farm.halter("wait", job, status=128 + signal.SIGSYS)
    assert farm.column(job, "signal") == ["SIGSYS", "SIGSYS"]


def test_tasks_that_wait_for_a_slot_join_with_the_breakpoints(farm, four):
    farm.start()
    farm.path("script").write_bytes(b"\xef\xbb\xbf# tasks\r\n\r\nbreak \\\r\nmis\\\nbehave\r\n")
    printed = batch(farm, "-x", "script", *four("calm"))
    assert "debugging 2 tasks" in printed and "[3] Breakpoint 1, misbehave" in printed


def test_a_batch_that_is_terminated_says_where_the_tasks_were(pair, four):
    debug = pair.spawn_halter("debug", "--batch", "--report", "r.txt", *four("wait"))
    debug.wait_for_output("task 3 begins")
    debug.signal(signal.SIGTERM)
    debug.wait(130)
    assert "[3] n = -1" in pair.path("r.txt").read_text()
    assert pair.status(1)["state"] == "cancelled"


def test_openmp_threads_and_cxx_containers(pair, program):
    def line(mark):
        return line_of(mark, "group_containers.cpp")
    group = Group(pair, "--array", "0-1", "--", program("group_containers", "-fopenmp"))
    group.do(f"until {line('filled')}")
    assert group.do("p counts") == '[0-1] std::map with 1 element = {["cells"] = 7}\n'
    assert "[0] [2] = 2.5\n[1] [2] = 3.5\n" in group.do("compare weights")
    assert "[1] 3 numbers, min 0.5 at [0], max 3.5 at [2]" in group.do("summarize weights")
    assert group.do("p cells") == "[0-1] 7\n"
    assert "[0-1] cells = 7\n" in group.do("info locals")
    assert "the same in every task" in group.do("compare cells")
    for condition in ("is_odd", "mode"):
        assert "The focus is [1]:" in group.do(f"focus where {condition}", "focus all")
    group.do(f"break {line('arrives')}")
    for arrivals in range(3):
        assert "Breakpoint 1, main._omp_fn.0" in group.do("continue")
        assert group.do("p arrivals") == f"[0-1] {arrivals}\n"
    assert "thread 3: " in group.do("info threads")
    assert set(re.findall(r"Line (\d+)", group.do("info line"))) == {str(line("arrives"))}
    assert group.do("thread apply 2 p 4") == "[0-1] thread 2: 4\n"
    assert "(6 threads)" in group.do("bt")
    assert "thread 2: #" in group.do("thread 2")
    assert "[0-1] thread 3: 3\n" in group.do("thread apply all p 1 + 2")
    group.do(f"break {line('bottom')}", "continue")
    variables = group.do("info locals")
    assert "[0-1] level = 2\n" in variables and "[0-1] level(outer) = 1\n" in variables
    assert "[0-1] #3 main at" in group.do("up 9")
    assert "no such frame" in group.do("up")
    assert "[0-1] #0 descend at" in group.do("down 9")
    assert "[0-1] exited normally" in group.do("continue")


def test_fortran_behind_a_wrapper(pair, program):
    script = [f"until {line_of('filled', 'group_fortran.f90')}", "p u(2, 1:2)", "compare u",
              "focus where u(2, 3) .gt. 1"]
    printed = batch(pair, "--array", "0-1", "--", "sh", "-c", 'exec "$0"', program("group_fortran"),
                    script=script)
    assert "[0-1] field at group_fortran.f90:" in printed
    assert "[0-1] (1, 1)\n[0] (2,3) = 1\n[1] (2,3) = 7\n" in printed
    assert "The focus is [1]" in printed


def test_the_prompt_in_a_terminal(pair, program):
    terminal = Terminal(pair)
    debug = pair.spawn("setsid", "--ctty", "--wait", pair.executable, "debug", "--array", "0-3",
                       "--", program("group_subject"), "all-wait", stdin=terminal.slave,
                       stdout=terminal.slave, stderr=terminal.slave, env={"TERM": "xterm"})

    def press(keys, expected, prompt="(halter all) "):
        start = len(terminal.raw())
        os.write(terminal.master, keys.encode())

        def appeared():
            _, found, rest = terminal.raw()[start:].partition(expected)
            return found and prompt in rest
        wait_for(appeared, f"{expected!r} after {keys!r}")

    wait_for(lambda: "(halter all) " in terminal.raw())
    press("set patience 60s\n", "\n")
    press("next\n", f":{line_of('first') + 1}")
    press("\n", f":{line_of('first') + 2}")
    press("summ\tgrid.ce\t\n", "[0-3] 6 numbers")
    press("\x1b[A\n", "[0-3] 6 numbers")
    press("help\n", "compare EXPRESSION")
    press("half a line\x03", "\n")
    press("while 1\n", "\n", prompt="> ")
    press("\x03", "\n")
    press("if task == 3\n", "\n", prompt="> ")
    press("p n\n", "\n", prompt="> ")
    press("end\n", "[3] -1")
    press("continue\n", "begins", prompt="")
    wait_for(lambda: terminal.raw().count("begins\r\n") == 4)
    press("\x03", " at group_subject.c")
    press("solo 3\n", "handed to gdb", prompt="(gdb) ")
    press("print total = 41\n", "= 41", prompt="(gdb) ")
    press("detach\nquit\n", "[3] ")
    press("p total\n", "[3] 41")
    press("focus 1-2\n", "2 of 4", prompt="(halter 1-2) ")
    os.write(terminal.master, b"\x04")
    debug.wait(0)
    assert pair.status(1)["state"] == "cancelled"
