"""What only a terminal gets: colour, the progress bar, and a rerun after a loss."""

import fcntl
import os
import pty
import re
import signal
import struct
import termios
from contextlib import suppress

import pytest

from harness import wait_for
from workloads import AWAIT_GO, go

COLUMNS = 80


class Terminal:
    def __init__(self, farm):
        self.farm = farm
        self.received = b""
        self.master, self.slave = pty.openpty()
        os.set_blocking(self.master, False)
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ, struct.pack("4H", 24, COLUMNS, 0, 0))

    def spawn(self, script, **env):
        return self.farm.spawn("/bin/bash", "-c", script, stdout=self.slave, stderr=self.slave,
                               env={"TERM": "xterm", **env})

    def raw(self):
        with suppress(BlockingIOError):
            while True:
                self.received += os.read(self.master, 65536)
        return self.received.decode()

    def screen(self):
        """The lines that a person would see."""
        lines, column = [""], 0
        for token in re.findall(r"\x1b\[\d*[Km]|.", self.raw(), re.DOTALL):
            if token == "\n":
                lines.append("")
            elif token == "\r":
                column = 0
            elif token == "\x1b[K":
                lines[-1] = lines[-1][:column]
            elif len(token) == 1:
                lines[-1] = lines[-1][:column] + token + lines[-1][column + 1:]
                column += 1
            assert column < COLUMNS or "done" not in lines[-1], "the bar would wrap"
        return lines

    def wait_for_line(self, pattern):
        wait_for(lambda: any(re.search(pattern, line) for line in self.screen()), pattern)


@pytest.fixture
def terminal(farm):
    terminal = Terminal(farm)
    yield terminal
    os.close(terminal.master)
    os.close(terminal.slave)


def test_the_bar_shows_counts_and_time_left_and_leaves_no_trace(farm, terminal):
    farm.start()
    run = terminal.spawn(f"halter run --array 0-9%1 sh -c "
                         f"'[ {{}} = 0 ] && sleep 0.5 || {AWAIT_GO}; echo line {{}}'")
    terminal.wait_for_line(r"^\[#+-+\] 1/10 done, 1 running, \d+ s left$")
    go(farm)
    run.wait(0)
    *output, summary, last = terminal.screen()
    assert output == [f"line {task}" for task in range(10)]
    assert summary.startswith("halter: job 1: 10 succeeded in ") and last == ""


def test_the_bar_keeps_off_an_unfinished_line(farm, terminal):
    farm.start()
    run = terminal.spawn(f"halter run sh -c '{AWAIT_GO}; printf half; sleep 0.5; echo way'")
    terminal.wait_for_line("job 1: running")
    go(farm)
    run.wait(0)
    assert terminal.screen() == ["halfway", ""]


def test_there_is_no_bar_when_another_program_has_the_output(farm, terminal):
    farm.start()
    terminal.spawn("halter run --array 0-1 sh -c 'sleep 0.7; echo a' | cat").wait(0)
    assert "done" not in terminal.raw() and terminal.screen().count("a") == 2


def test_wait_shows_the_bar(farm, terminal):
    farm.start()
    waiter = terminal.spawn(f"halter wait {farm.submit('--array', '0-2', 'sh', '-c', AWAIT_GO)}")
    terminal.wait_for_line("0/3 done, 2 running")
    go(farm)
    waiter.wait(0)


@pytest.mark.parametrize("env, coloured", [({}, True), ({"NO_COLOR": "1"}, False),
                                           ({"TERM": "dumb"}, False)])
def test_colour(farm, terminal, env, coloured):
    farm.halter("run", "false", status=1)
    terminal.spawn("halter tasks 1", **env).wait(0)
    assert ("\x1b[31mfailed" in terminal.raw()) == ("\x1b" in terminal.raw()) == coloured
    assert "\x1b" not in farm.halter("tasks", 1, env={"TERM": "xterm"}).out


def test_a_lost_task_starts_over_after_a_message(farm, terminal):
    _, agent = farm.start()
    run = terminal.spawn(
        "halter run sh -c 'printf try$HALTER_ATTEMPT; [ $HALTER_ATTEMPT = 2 ] || sleep 99'")
    terminal.wait_for_line("try1")
    farm.agent()
    agent.stop()
    run.wait(0)
    first, *messages, last = terminal.screen()
    assert (first, last) == ("try1", "try2")
    assert "attempt 1 does not count" in messages[0] and "attempt 2" in messages[-1]


def test_a_lost_attempt_that_comes_back_goes_on_from_where_it_was(farm, terminal, leases):
    farm.coordinator("--lease", "1s", env=leases.env)
    agent = farm.agent()
    run = terminal.spawn(f"halter run sh -c 'echo before; {AWAIT_GO}; echo after $HALTER_ATTEMPT'")
    terminal.wait_for_line("^before")
    agent.signal(signal.SIGSTOP)
    with leases.running():
        terminal.wait_for_line("was lost")
    agent.signal(signal.SIGCONT)
    go(farm)
    run.wait(0)
    assert [line for line in terminal.screen() if not line.startswith("halter:")] == [
        "before", "after 1", ""]


def test_the_bar_follows_what_tasks_report(farm, terminal):
    farm.start()
    report = f"sh -c 'echo progress: 50 meshing >> $HALTER_LOG; {AWAIT_GO}'"
    run = terminal.spawn(f"halter run {report}; rm go; halter run --array 0-3 {report}")
    terminal.wait_for_line(r"^\[#{10}-{10}\] job 1: running, \d+ s so far: 50% meshing$")
    go(farm)
    terminal.wait_for_line(r"^\[#{5}-{15}\] 0/4 done, 2 running, .*; task [01]: 50% mesh")
    go(farm)
    run.wait(0)
