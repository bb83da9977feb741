"""--memcheck, with guard pages and with valgrind, on programs/heap_*."""

import re
import shutil
from pathlib import Path

import pytest

from debugging import debug

SOURCE = (Path(__file__).parent / "programs/heap_misuse.c").read_text().splitlines()

# By case: the signal, the start of the explanation, and the marked lines that its stacks show.
MISUSES = {
    "overflow": ("SIGSEGV", "heap overflow: 0 bytes past the end", ["poked", "allocated"]),
    "large-overflow": ("SIGSEGV", "heap overflow", ["poked", "allocated"]),
    "underflow": ("SIGSEGV", "heap underflow: 8 bytes before", ["poked", "allocated"]),
    "after-free": ("SIGSEGV", "use after free: 3 bytes into", ["poked", "freed", "allocated"]),
    "after-free-in-thread": ("SIGSEGV", "use after free", ["poked", "freed", "allocated"]),
    "double-free": ("SIGABRT", "double free", ["freed", "allocated"]),
    "inner-free": ("SIGABRT", "invalid free: 16 bytes into", ["allocated"]),
    "stack-free": ("SIGABRT", "invalid free", ["freed"]),
    "slack-then-free": ("SIGABRT", "heap overflow: 0 bytes past", ["freed", "allocated"]),
    "slack-then-exit": ("SIGABRT", "heap overflow: 0 bytes past", ["allocated"]),
}


def marks(report):
    """The marked lines of heap_misuse.c that a report shows, in order."""
    lines = (SOURCE[int(number) - 1] for number in re.findall(r"heap_misuse\.c:(\d+)", report))
    return [found[1] for line in lines if (found := re.search(r"/\* (\w+) \*/$", line))]


def check(farm, *command, status, mode="--memcheck"):
    return farm.halter("run", mode, *command, status=status)


@pytest.fixture(params=["this kernel", "no guard regions"])
def kernel(request, program):
    """What to put before a command."""
    return [] if request.param == "this kernel" else [program("heap_old_kernel")]


def test_misuse_stops_the_program_and_is_explained(farm, program, kernel):
    farm.start()
    for case, (signal, explanation, lines) in MISUSES.items():
        result = check(farm, "--", *kernel, program("heap_misuse"), case, status=None)
        assert signal in result.err and explanation in result.err, result
        assert marks(result.err) == lines, result
        assert result.out == "start\n"
    plain = check(farm, "--", *kernel, program("heap_misuse"), "null", status=139)
    assert marks(plain.err) == ["poked"] and "a block" not in plain.err


def test_a_sound_program_is_left_alone(farm, program, kernel):
    farm.start()
    script = 'sort /etc/passwd | python3 -c "import sys; sys.stdin.read()"; "$@"'
    result = check(farm, "--", *kernel, "bash", "-c", script, "-", program("heap_misuse"), "behave",
                   status=0)
    assert (result.out, result.err) == ("start\n" * 4, "")


def test_millions_of_blocks_degrade_the_checking_and_say_so(farm, program, kernel):
    farm.start()
    misuse = program("heap_misuse")
    result = check(farm, "--", *kernel, misuse, "last-slack", 2_000_000, status=134)
    assert "heap overflow" in result.err and "too many live blocks" in result.err
    result = check(farm, "--memory", "48M", "--", *kernel, misuse, "none", 100_000, status=0)
    assert "too many live blocks" in result.err

    # More than protection alone can guard.
    checks = farm.execute(*kernel, farm.executable, "doctor", "--json", status=None,
                          env={"PATH": farm.cwd}).json()
    has_regions = any(each["name"] == "guard-regions" and each["ok"] for each in checks)
    has_maps = int(Path("/proc/sys/vm/max_map_count").read_text()) > 80_000
    result = check(farm, "--", *kernel, misuse, "last-overflow", 26_000, status=None)
    assert ("SIGSEGV" in result.err) == (has_regions or has_maps), result


def test_cxx_and_fortran_under_a_wrapper_script(farm, program):
    farm.start()
    wrapper = ["--", "sh", "-c", '"$0"; exit $?']
    cxx = check(farm, *wrapper, program("heap_vector"), status=139)
    assert "use after free" in cxx.err and "heap_vector.cpp:13" in cxx.err
    fortran = check(farm, *wrapper, program("heap_array"), status=139)
    assert "heap overflow" in fortran.err
    assert re.findall(r"heap_array\.f90:([57])\b", fortran.err)[-2:] == ["7", "5"]


@pytest.mark.parametrize("flags", [(), ("-O2", "-fno-builtin", "-w")])
def test_leaks_are_reported_by_site_and_nothing_else_is(farm, program, flags):
    farm.start()
    result = check(farm, "--", program("heap_misuse", *flags), "leak", status=0)
    assert "308 bytes in 4 blocks leaked" in result.err
    assert re.search(r"300 bytes in 3 blocks.*\blose\b.* 8 bytes in 1 block.*\bleak\b", result.err,
                     re.S)
    assert "hoard" not in result.err


def test_a_misuse_can_be_held_and_debugged(farm, program):
    farm.start()
    for command, line in (([program("heap_misuse"), "after-free"], "/* poked */"),
                          ([program("heap_array")], "values(i) = i")):
        job = farm.submit("--memcheck", "--on-crash", "hold", "--", *command)
        farm.wait_for_state(job, "held")
        assert line in debug(farm, job, "frame")
        farm.halter("release", job)
        farm.halter("wait", job, status=139)


def test_a_program_that_cannot_be_checked_is_told_so(farm, program):
    farm.start()
    static = program("heap_own", "-static", "-Dmalloc=m", "-Dcalloc=c", "-Drealloc=r", "-Dfree=f")
    for command, reason in (([static], "statically linked"),
                            (["sh", "-c", '"$0"; true', static], "statically linked"),
                            ([program("heap_own")], "an allocator of its own")):
        assert re.search(f"heap_own was not checked.*{reason}",
                         check(farm, "--", *command, status=0).err)
    assert "'drd' is not valgrind" in check(farm, "true", mode="--memcheck=drd", status=125).err


def test_address_sanitizer_keeps_its_report_and_can_be_held(farm, program):
    farm.start()
    command = ["--env", "ASAN_OPTIONS=", "--", program("heap_misuse", "-fsanitize=address", "-w")]
    assert "AddressSanitizer checks it" in check(farm, *command, "none", status=0).err
    assert "heap-buffer-overflow" in check(farm, *command, "overflow", status=1).err

    job = farm.submit("--on-crash", "hold", *command, "after-free")
    farm.wait_for_state(job, "held")
    assert "in poke (" in debug(farm, job, "backtrace")
    farm.halter("release", job)
    farm.halter("wait", job, status=1)
    assert b"heap-use-after-free" in farm.output(job, "--stderr")


def test_valgrind_gives_the_same_report(farm, program):
    farm.start()
    jobs = {case: farm.submit("--memcheck=valgrind", "--", program("heap_misuse"), case)
            for case in ("after-free", "uninitialised", "leak")}
    report = farm.halter("wait", jobs["after-free"], status=99).err
    assert "Invalid write" in report and marks(report) == ["poked", "freed", "allocated"]
    assert farm.output(jobs["after-free"]) == b"start\n"
    assert farm.output(jobs["after-free"], "--stderr") == b""
    assert "uninitialised" in farm.halter("wait", jobs["uninitialised"], status=99).err
    assert re.search(r"leaked.*\blose\b", farm.halter("wait", jobs["leak"]).err, re.S)

    missing = check(farm, "--env", f"PATH={farm.cwd}", "--", shutil.which("true"),
                    mode="--memcheck=valgrind", status=127)
    assert "install valgrind" in missing.err


def test_valgrind_holds_a_task_for_one_debugger_after_another(farm, program):
    farm.start()
    job = farm.submit("--memcheck=valgrind", "--on-crash", "hold", "--", program("heap_misuse"),
                      "after-free")
    assert farm.wait_for_state(job, "held")["debugger"] == "valgrind"
    assert "/* poked */" in debug(farm, job, "frame")
    assert farm.task(job)["state"] == "held"
    assert "$1 = 3" in debug(farm, job, "print offset")
    farm.halter("release", job)
    assert "Invalid write" in farm.halter("wait", job, status=137).err
    assert farm.task(job)["state"] == "failed"


def test_a_rerun_stops_where_valgrind_found_the_error(farm, program):
    farm.start()
    bad, leaky = (farm.submit("--memcheck=valgrind", "--", program("heap_misuse"), case)
                  for case in ("double-free", "leak"))
    farm.halter("wait", bad, status=99)
    farm.halter("wait", leaky)
    at_error, at_main = (debug(farm, job, "backtrace") for job in (bad, leaky))
    assert "/* freed */" in at_error and re.search(r"^#0 .*free \(", at_error, re.M)
    assert re.search(r"^#0 +main ", at_main, re.M)
    assert not re.search("rebuilt|warning|will lack", at_error + at_main)

    sound = farm.halter("debug", "--memcheck=valgrind", "--batch", "--", "true", status=125)
    assert "met no error to stop at" in sound.err
