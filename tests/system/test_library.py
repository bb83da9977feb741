"""libhalter against real farms. Most of the cases are in C, in programs/library_*.c."""

import re
from signal import SIGCONT, SIGSTOP

import pytest

from harness import BUILD, SOURCE, is_alive, wait_for
from harness.build import cmake_setting
from sources import PROGRAMS

CASES = [(path.stem, name)
         for path in sorted(PROGRAMS.glob("library_*.c"))
         for name in re.findall(r"^TEST\((\w+)\)", path.read_text(), re.MULTILINE)]
STRICT = ["-Wall", "-Wextra", "-Werror"]


@pytest.mark.parametrize("source, case", CASES)
def test_api(farm, program, source, case):
    result = farm.execute(program(source, "-lcmocka", *STRICT, halter=True), case)
    assert "1 test(s) run" in result.out


def test_every_function_has_a_case():
    header = (SOURCE / "client/include/halter.h").read_text()
    functions = set(re.findall(r"\b(halter_\w+)\(", header))
    used = "".join(path.read_text() for pattern in ("library*", "host_*")
                   for path in PROGRAMS.glob(pattern))
    assert functions - set(re.findall(r"\bhalter_\w+", used)) == set()


def test_the_header_is_cxx_too(farm, program):
    result = farm.execute(program("host_cxx", "-std=c++11", "-pedantic", *STRICT, halter=True))
    assert result.out == cmake_setting("CMAKE_PROJECT_VERSION") + "\n"


def test_the_header_is_strict_c99(farm):
    farm.execute("gcc", "-std=c99", "-pedantic", *STRICT, "-fsyntax-only",
                 SOURCE / "client/include/halter.h")


def test_an_awkward_host_is_left_as_it_was(farm, program):
    farm.execute(program("host_hostile", halter=True))


def test_a_failed_allocation_is_an_error(farm, program):
    wraps = "-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup"
    starved = program("host_starved", wraps, str(BUILD / "lib/libhalter.a"), "-lzmq",
                      "-lprotobuf-c", "-ljansson", "-lsodium", halter=True)
    farm.start()
    assert int(farm.execute(starved).out) > 50


def test_stopping_a_farm_does_not_wait_for_the_next_one(farm):
    farm.halter("up")
    [coordinator] = farm.pids("halter-coordinator")
    [agent] = farm.pids("halter-agent")
    farm.kill(agent, SIGSTOP)  # the coordinator waits for it, which leaves time to pause `down`
    down = farm.spawn_halter("down")
    wait_for(lambda: "stopping" in (farm.dir / "farm.log").read_text(), "the farm to be stopping")
    down.signal(SIGSTOP)
    farm.kill(agent, SIGCONT)
    wait_for(lambda: not is_alive(coordinator), "the coordinator to exit")

    farm.halter("up")
    down.signal(SIGCONT)
    down.wait(0)
    assert any(agent["connected"] for agent in farm.agents().values())
