"""gdb's other commands, and its command language, in the group debugger."""

import os
import re
import signal
import subprocess
from itertools import takewhile

import pytest

from debugging import commands
from grouping import Group, batch, functions_in, line_of, members, who_said
from harness import wait_for


def line(mark):
    return line_of(mark, "group_scripted.cpp")


def at(mark, function="main"):
    return f"{function} at group_scripted.cpp:{line(mark)}"


@pytest.fixture
def subject(program):
    return program("group_scripted")


@pytest.fixture
def group(farm, subject):
    """Four tasks that share a gdb, and so could be mixed up."""
    farm.start(slots=4)
    session = Group(farm, "--array", "0-3", "--", subject)
    session.do(f"until {line('filled')}")
    return session


def labels(printed, start):
    return re.findall(rf"^\[(\S+)\] {re.escape(start)}", printed, re.MULTILINE)


def test_values_are_compared_to_their_ends(group):
    assert labels(group.do("p field"), "{0, 1, 2") == ["0-1,3", "2"]
    assert labels(group.do("p pointers"), "std::vector") == ["0-2", "3"]
    assert labels(group.do("info locals"), "numbers = ") == ["0,2-3", "1"]
    assert group.do("compare pairs").splitlines() == [
        "[0-2] [1]#3 = 0", "[3] [1]#3 = 1", "1 of 3 elements differs."]

    group.do("focus 0,3", f"break {line('descends')} if depth == 0", "continue")
    frames = group.do("bt full").split("\nIn ")[1:4]
    assert [frame.splitlines()[:3] for frame in frames] == [
        [at("descends", "descend") + turn, f"[0,3] depth = {depth}", f"[0,3] square = {depth ** 2}"]
        for depth, turn in enumerate([":", ", outer call 1:", ", outer call 2:"])]
    assert functions_in(group.do("bt -2")) == ["main", "wander"]
    assert "depth" not in (outermost := group.do("bt full -2"))
    assert "[0] task = 0\n[3] task = 3\n" in outermost
    assert "[0,3] #3 wander at" in group.do("frame function wander")
    assert f"[0,3] #1 {at('descends', 'descend')}" in group.do("frame level 1")
    assert group.do("select-frame 0", "p depth") == "[0,3] 0\n"
    assert "[0,3] #0 descend at" in group.do("return 7")


def test_blocks_take_each_task_its_own_way(farm, group):
    farm.path("helpers.py").write_text("def parity(n):\n\n    return ['even', 'odd'][n % 2]\n")
    farm.path("mine.gdb").write_bytes(
        b"\xef\xbb\xbfdefine show\r\n  if $argc == 1 && $arg0 < 2\r\n    echo low\\n\r\n"
        b"    p $arg0 > 9\r\n  else\r\n    p 'h'\r\n  end\r\nend\r\n")
    assert group.do("source mine.gdb", "show task") == "low\n[0-1] false\n[2-3] 104 'h'\n"
    assert group.do("alias s3 = on 3 show", "s3 (task - 3)") == "low\n[3] false\n"
    assert group.do("set $i = 0", "while 1", "set $i++", "if $i > task", "loop_break", "end",
                    "if $i == 2", "loop_continue", "end", 'printf "%d\\n", $i', "end") == (
        "[1-3] 1\n[3] 3\n")
    assert group.do("source helpers.py", "python", "for name in ['task']:",
                    "    print(parity(int(gdb.parse_and_eval(name))))", "end") == (
        "[0,2] even\n[1,3] odd\n")
    assert group.do("while i < task", "next", "end", "p i == task").endswith("[0-3] true\n")
    assert group.do("define here", "shell echo $((6 * 7))", "echo after\\n", "end", "here") == (
        "42\nafter\n")

    assert group.do("pi parity(3)") == "[0-3] 'odd'\n"
    assert group.do("pipe p task % 2 | grep ^.1,3 | tr 1 x", "| -d X on 0 p 1|2 X cat",
                    "pipe p nothing | cat", "shell echo after") == (
        '[x,3] x\n[0] 3\n[0-3] No symbol "nothing" in current context.\nafter\n')
    assert group.do("define hook-whatis", "whatis 1", "end", "define hookpost-print", "echo done",
                    "end", "on 1 whatis 1.5", "on 2 p 3", "define hookpost-print", "end") == (
        "[1] type = int\n[1] type = double\n[2] 3\ndone\n")
    assert '[1] thread 1: "my own", selected, main' in group.do(
        "on 1 thread name my own", "info threads")

    assert "unreached" not in group.do("define bad", "p nothing", "echo unreached", "end", "bad")
    assert "more than 1024 deep" in group.do("define again", "again", "end", "again")
    for mistake, complaint in [(["define next", "end"], "is a command already"),
                               (["loop_break"], "outside any loop"), (["pi"], "`solo`"),
                               (["edit"], "`solo TASK`"), (["compile code -r --"], "Usage"),
                               (["define hook-n", "end"], "`next`"), (["pipe bt"], "Usage"),
                               (["enable count 0"], "Usage"),
                               (["source nowhere"], "nowhere"), (["ignore 9 1"], "no breakpoint")]:
        assert complaint in group.do(*mistake)

    group.send("while 1", "p 77", "end")
    group.process.wait_for_output("[0-3] 77\n[0-3] 77\n")
    group.interrupt()
    assert group.do("p 5").endswith("[0-3] 5\n")


def test_c_is_compiled_into_each_task(group):
    assert group.do("compile code task += 10;", "on 2 compile print task * 2", "on 3 p task") == (
        "[2] 24\n[3] 13\n")
    assert "undeclared" in group.do("compile code nothing = 1;")
    assert group.do(r"echo a\\n\"c\"\nd\n") == 'a\\n"c"\nd\n'


def test_gdb_gets_to_tidy_up(farm, group):
    group.do("python import atexit; atexit.register(open, '%s', 'w')" % (farm.cwd / "tidied"))
    group.do("kill")
    wait_for((farm.cwd / "tidied").exists)


def test_points_of_every_kind(farm, group):
    assert group.do("display total", "undisplay 1", "on 1 display -total") == (
        "[0-3] 1: total = 0\n[1] 2: -total = 0\n")
    stops = group.do("break add", "ignore 1 2", "continue")
    assert f"[0-3] Breakpoint 1, {at('add', 'add')}" in stops and "[1] 2: -total = -2" in stops
    assert "[1] 2: -total = -5" in group.do("continue 3")

    group.do("undisplay", "commands", "silent", "p amount == 2", "continue", "echo never", "end",
             f"hbreak {line('looped')}", 'dprintf add_two, "in %d\\n", 1 + 1')
    stops = group.do("continue")
    assert f"Hardware breakpoint 2, {at('looped')}" in stops
    assert "Breakpoint 1" not in stops and "never" not in stops
    assert "Breakpoint 1: add; 16 hits" in group.do("info break")
    assert group.do("clear add", "clear", "clear add").splitlines() == [
        "[0-3] Deleted Breakpoint 1", "[0-3] Deleted Hardware breakpoint 2",
        "No breakpoint at add."]

    assert group.do("rbreak group_scripted.cpp:^add_") == (
        f"[0-3] Breakpoint 4 at group_scripted.cpp:{line('two')}\n")
    group.do("enable once 4", "tcatch throw", "on 0,3 catch signal SIGUSR1",
             "on 2 catch syscall getppid", "save breakpoints points.gdb")
    assert "on 0,3 catch signal SIGUSR1\n" in farm.path("points.gdb").read_text()
    assert who_said("in 2\n", group.do("continue")) == [0, 1, 2, 3]
    assert "; 4 hits; disabled in 0-3" in group.do("info break")
    stops = group.do("handle SIGUSR1 nostop noprint", "continue")
    assert f"[0,3] Catchpoint 6, {at('raises')}" in stops
    assert "[1] Temporary catchpoint 5, fail at" in stops
    assert f"[2] Catchpoint 7, call to getppid, {at('last')}" in stops
    assert f"[0,3] {at('last')}" in group.do("on 0,3 next")


def test_each_task_counts_the_hits_that_a_point_is_enabled_for(group):
    group.do("break add", "on 0-1 enable count 2 1", "on 2 enable delete 1",
             f"break {line('looped')}")
    assert [who_said("Breakpoint 1,", group.do("continue", "wait")) for _ in range(2)] == [
        [0, 1, 2, 3], [0, 1, 3]]
    assert "[0-1,3] Breakpoint 1: add; 7 hits; disabled in 0-1\n" in group.do("info break")
    assert who_said("Breakpoint 2,", group.do("on 0-1 continue", "wait")) == [0, 1]


def test_a_bare_line_number_is_in_each_tasks_own_file(group):
    assert f"[0] Temporary breakpoint 1, {at('indexes')}" in group.do(
        f"on 0 tbreak {line('indexes')}", f"on 0 jump {line('indexes')}")
    assert " at stl_vector.h:" in group.do("on 0 step", "on 0 frame")
    assert group.do(f"on 1 until {line('looped')}").startswith(f"[1] {at('looped')}\n")


def test_a_point_that_calls_a_function_harms_nothing(group):
    printed = group.do("trace add fail(0)", "break add_two if fail(0)", "continue")
    assert who_said("Tracepoint 1, pass 8: fail(0) = <a point cannot call", printed) == [0, 1, 2, 3]
    assert "[0-3] Breakpoint 2, whose condition failed (a point cannot call" in printed
    assert group.do("p fail(0)") == "[0-3] 0\n"


def test_next_goes_where_gdbs_own_would(farm, subject):
    """A crowd takes a shorter way through a line, which stride.c chooses."""
    steps = 12
    farm.start(slots=16)
    group = Group(farm, "--array", "0-15", "--", "sh", "-c",
                  'HALTER_TASK=$((HALTER_TASK / 4)) exec "$0"', subject)
    group.do("break wander", "continue", "delete")
    stops = [group.do("next") for _ in range(steps)]
    for task in range(4):
        ours = [int(number) for printed in stops
                for ids, number in re.findall(r"^\[(\S+)\] .* at \S+:(\d+)$", printed, re.MULTILINE)
                if 4 * task + 3 in members(ids)]
        alone = subprocess.run(
            ["gdb", "-nx", "-batch", "-iex", "set debug-file-directory",
             *commands("break wander", "run", "delete", *["next"] * steps), subject],
            env={**os.environ, "HALTER_TASK": str(task)}, capture_output=True, text=True).stdout
        theirs = [int(number) for number in re.findall(r"^(\d+)\t", alone, re.MULTILINE)]
        course = list(takewhile(lambda number: number != line("raises"), theirs[1:]))
        assert len(course) > 3 and ours[:len(course)] == course


def test_a_task_that_blocks_on_that_way_holds_up_no_other(farm, subject):
    farm.start(slots=8)
    group = Group(farm, "--array", "8-15", "--", subject)
    group.do("handle SIGUSR1 nostop noprint", f"until {line('blocks')}", "p 1", "p 2")
    assert group.do("on 15 next &", "on 8 p task") == "[8] 8\n"
    assert who_said("", group.do("on 15 interrupt")) == [15]


def test_a_crowd_steps_despite_a_trampled_return_address_and_finishes_a_call(farm, subject):
    farm.start(slots=4)
    group = Group(farm, "--array", "8-11", "--", subject)
    group.do("handle SIGUSR1 nostop noprint", f"break {line('trampled')}", "continue", "wait")
    # gdb has answered the marshal's own questions about the line by the end of these.
    group.do("p 1", "p 2")
    assert group.do("next").startswith(f"[8-11] {at('restores', 'trample')}\n")

    # Task 8 stops while task 9 is in a call, which gdb then gives up.
    group.do("next", f"break {line('ends')}", "on 8 continue &")
    printed = group.do("on 9 set var total = 41", 'on 9 p relay("called", "go")', "on 9 p total")
    assert "[9] The function runs on" in printed and "[9] is running" in printed
    farm.path("go").touch()
    group.process.wait_for_output("[9] trample at")
    assert group.do("on 9 p total").endswith("[9] 42\n")


def test_a_batch_that_quits_does_not_hide_a_failure(farm, program):
    farm.start(slots=4)
    job = ["--array", "2-3", "--", program("group_subject"), "crash"]
    batch(farm, *job, script=["continue", "quit"], status=128 + signal.SIGSEGV)
    batch(farm, *job, script=["on 2 call (void)exit(3)", "quit"], status=3)
    batch(farm, *job, script=["break add", "commands", "quit 9", "end"], status=9)
    assert "`if 1` lacks its `end`" in batch(farm, *job, script=["on 3 kill", "if 1"], status=137)
