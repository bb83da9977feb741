"""The programs in examples/, as the build made them."""

import math
import re
import subprocess

from harness import BUILD, SOURCE
from harness.build import library_flags

EXAMPLES = BUILD / "examples"


def test_submit(farm):
    lines = farm.execute(EXAMPLES / "submit").out.splitlines()
    assert sorted(lines) == sorted(f"{n} squared is {n * n}" for n in range(1, 11))


def test_print_debugging(farm):
    printed = farm.execute(EXAMPLES / "print_debugging").out
    assert re.sub(r"at .*/", "at ", printed).splitlines() == [
        "sharing 12 among 3", "each gets 4",
        "sharing 12 among 2", "each gets 6",
        "sharing 12 among 1", "each gets 12",
        "sharing 12 among 0",
        "the task was killed: Floating point exception",
        "  in share at divide.c:6", "  in main at divide.c:12",
    ]


def test_sweep(farm):
    # Without air, the best angle is 45 degrees, and the ball flies 30 * 30 / 9.81 metres.
    header, vacuum, *others = farm.execute(SOURCE / "examples/sweep/sweep.sh").out.splitlines()
    assert (header, vacuum) == ("drag,best angle,metres", "0,45,91.7")
    assert [row.split(",")[:2] for row in others] == [["0.01", "40"], ["0.05", "35"]]


def test_pipeline(farm):
    result = farm.execute(EXAMPLES / "pipeline")
    assert result.out == "primes below 40,000: 4203\n"
    assert result.err.endswith("count succeeded\n")


def test_poll_loop(farm):
    farm.start()
    loop = farm.spawn(EXAMPLES / "poll_loop", stdin=subprocess.PIPE)
    loop.write("until [ -e gate ]; do sleep 0.01; done; echo slow\necho quick; false\n")
    loop.wait_for_output("quick")
    (farm.cwd / "gate").touch()
    loop.popen.stdin.close()
    assert loop.wait(0).out == "job 2 failed\nquick\njob 1 succeeded\nslow\n"


def test_the_first_program_in_the_manual(farm):
    manual = (SOURCE / "docs/c-api.md").read_text()
    (farm.cwd / "hello.c").write_text(re.search(r"```c\n(.*?)```", manual, re.DOTALL)[1])
    farm.execute("cc", "-Wall", "-Werror", "-o", "hello", "hello.c", *library_flags())
    assert farm.execute("./hello").out == "hello\n"


def test_monte_carlo(farm):
    result = farm.execute(EXAMPLES / "monte_carlo", "0.0005")
    found = re.fullmatch(r"pi is (.*), give or take (.*)\n", result.out)
    estimate, spread = map(float, found.groups())
    assert spread <= 0.0005 and abs(estimate - math.pi) < 5 * spread
    reports = re.findall(r"call \d is at round \d+", result.err)
    assert reports and len(set(reports)) == len(reports)
    assert farm.status("last")["counts"]["cancelled"] == 8
