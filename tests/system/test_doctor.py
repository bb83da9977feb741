"""halter doctor, on this machine as it is, and with things taken away."""

import re
import shutil

from harness import wait_for


def examine(farm, *prefix, status, **options):
    result = farm.execute(*prefix, farm.executable, "doctor", "--json", status=status, **options)
    return {check["name"]: check for check in result.json()}


def test_a_machine_that_passes_the_tests_is_healthy(farm):
    checks = examine(farm, status=0)
    assert {name for name in checks if not checks[name]["ok"]} <= {"guard-regions"}
    assert checks["gdb"]["detail"].startswith("GNU gdb") and checks["gdb"]["fix"] is None
    assert "PMIx" in checks["pmix"]["detail"] and "speaks PMI" in checks["mpi"]["detail"]
    assert not farm.dir.exists() and not list(farm.tmp.glob(".halter*"))


def test_missing_tools_come_with_a_way_to_get_them(farm):
    checks = examine(farm, status=1, env={"PATH": farm.cwd})
    for name in ("gdb", "gdbserver", "valgrind", "jdk", "mpi"):
        assert not checks[name]["ok"] and "without root" in checks[name]["fix"]
    assert "pip install debugpy" in checks["debugpy"]["fix"]

    named = {"HALTER_GDB": shutil.which("gdb"), "HALTER_GDBSERVER": shutil.which("gdbserver")}
    table = farm.halter("doctor", env={"PATH": farm.cwd, **named}).out
    assert "there is no valgrind in PATH" in table and "conda install" in table
    assert re.search(r"^time-limit +- ", table, re.MULTILINE)


def test_what_forbids_ptrace_is_named(farm, program):
    tools = {"PATH": farm.cwd, "HALTER_GDBSERVER": shutil.which("gdbserver"),
             "LSAN_OPTIONS": "detect_leaks=0"}  # which needs ptrace itself
    checks = examine(farm, program("watch_forbid"), status=1, env=tools)
    for name in ("ptrace", "gdbserver"):
        assert not checks[name]["ok"] and "--cap-add=SYS_PTRACE" in checks[name]["fix"]


def test_an_old_kernel_and_a_useless_folder_are_noticed(farm, program):
    farm.path("file").touch()
    checks = examine(farm, program("heap_old_kernel"), status=1,
                     env={"PATH": farm.cwd, "HALTER_DIR": farm.cwd / "file"})
    assert not checks["guard-regions"]["ok"]
    assert "Not a directory" in checks["farm-folder"]["detail"]


def test_an_agent_that_may_not_trace_says_so_and_keeps_what_valgrind_found(farm, program):
    farm.execute(program("watch_forbid"), farm.executable, "up", "--slots", "2",
                 env={"LSAN_OPTIONS": "detect_leaks=0"})
    job = farm.submit("--", "sleep", "999")
    wait_for(lambda: farm.task(job)["pid"])
    assert "--cap-add=SYS_PTRACE" in farm.halter("debug", job, "--batch", status=125).err
    assert "--cap-add=SYS_PTRACE" in farm.halter("debug", "--batch", "--", "true", status=126).err
    said = farm.halter("debug", "--memcheck=valgrind", "--batch", "--", program("heap_misuse"),
                       "after-free", status=125).err
    assert "Invalid write" in said and "it could not be traced" in said
