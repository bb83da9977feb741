"""What `cmake --install` and `cpack` deliver, used as an outside program would use it."""

import re
import shutil
import subprocess

import pytest

from harness import BUILD, SANITIZERS, SOURCE
from harness.sandbox import public_folder

SANITIZE = f"-fsanitize={SANITIZERS}" if SANITIZERS else ""
EXAMPLE = SOURCE / "examples/submit.c"
SYSTEM_PATH = "/usr/bin:/bin"


@pytest.fixture(scope="module")
def prefix():
    """An installation that has been moved since it was made."""
    folder = public_folder()
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder / "first"], check=True)
    yield (folder / "first").rename(folder / "moved")
    shutil.rmtree(folder)


def check_command(farm, prefix):
    command = prefix / "bin/halter"
    assert farm.execute(command, "run", "--", "echo", "hi", env={"PATH": SYSTEM_PATH}).out == "hi\n"


def check_example(farm, path, prefix, static):
    """The shared library finds the daemons by itself; the static one needs `halter` on PATH."""
    assert ("libhalter.so.0" not in farm.execute("readelf", "-d", path).out) == static
    search = f"{prefix}/bin:{SYSTEM_PATH}" if static else SYSTEM_PATH
    assert "7 squared is 49\n" in farm.execute(path, env={"PATH": search}).out
    [coordinator] = farm.pids("halter-coordinator")
    assert farm.execute("readlink", f"/proc/{coordinator}/exe").out.startswith(f"{prefix}/")


def test_the_installed_command_runs_a_job(farm, prefix):
    check_command(farm, prefix)


def test_a_program_in_libexec_finds_its_neighbours(farm, prefix):
    check_command(farm, prefix)
    farm.halter("down")
    farm.execute(prefix / "bin/halter", "report", "last", env={"PATH": SYSTEM_PATH})


@pytest.mark.parametrize("static, flags", [
    (False, "$(pkg-config --cflags --libs halter)"),
    (True, "$(pkg-config --variable=libdir halter)/libhalter.a -Wl,--as-needed "
           "$(pkg-config --cflags --static --libs halter)"),
], ids=["shared", "static"])
def test_pkg_config(farm, prefix, static, flags):
    farm.shell(f"cc {SANITIZE} -o outside {EXAMPLE} {flags}",
               env={"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"})
    check_example(farm, farm.cwd / "outside", prefix, static)

    manual = (SOURCE / "docs/functions.md").read_text()
    (farm.cwd / "square.c").write_text(re.search(r"```c\n(.*?)```", manual, re.DOTALL)[1])
    farm.shell(f"cc {SANITIZE} -Wall -Werror -o square square.c {flags}",
               env={"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"})
    assert farm.execute("./square").out == "49\n"


@pytest.mark.parametrize("package, target", [("Halter", "halter"), ("halter", "halter_static")])
def test_cmake_package(farm, prefix, package, target):
    (farm.cwd / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.18)
        project(Outside C)
        find_package({package} 0.1 REQUIRED)
        add_executable(outside {EXAMPLE})
        target_link_libraries(outside PRIVATE Halter::{target})
    """)
    farm.execute("cmake", "-S.", "-Bbuild", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}",
                 f"-DCMAKE_C_FLAGS={SANITIZE}", env={"PATH": SYSTEM_PATH})
    farm.execute("cmake", "--build", "build")
    check_example(farm, farm.cwd / "build/outside", prefix, target == "halter_static")


@pytest.mark.parametrize("library, table", [("libhalter.so", "-D"), ("libhalter.a", "-g")])
def test_a_library_exports_the_header_and_nothing_else(farm, prefix, library, table):
    declared = set(re.findall(r"\b(halter_\w+)\(", (prefix / "include/halter.h").read_text()))
    listed = farm.execute("nm", table, "--defined-only", prefix / "lib" / library).out
    assert set(re.findall(r"^\w+ \w (\S+)$", listed, re.MULTILINE)) == {
        *declared, "halter_host_enter"}  # where a debugger learns of a call's function


def test_the_library_neither_prints_nor_exits_nor_handles_signals(farm, prefix):
    def symbols(*arguments):
        return set(re.findall(r" [A-Za-z] (\w+)", farm.execute("nm", *arguments).out))

    used = symbols("-D", "--undefined-only", prefix / "lib/libhalter.so")
    assert "poll" in used
    assert not used & {"printf", "puts", "perror", "_exit", "abort", "signal", "sigaction",
                       "atexit", "fork", "umask", "setenv", "chdir"}
    # A process that serves as a host flushes its streams, and exits. No other part may.
    linked = symbols("--defined-only", prefix / "lib/libhalter.so")
    objects = [path for folder in ("common", "proto", "client/lib")
               for path in (BUILD / folder).rglob("*.c.o") if path.parent.name != "host"]
    culprits = set(re.findall(r"^(.*): +U (?:stdout|stderr|exit)$",
                              farm.execute("nm", "-Au", *objects).out, re.MULTILINE))
    assert culprits and not symbols("-g", "--defined-only", *culprits) & linked


def test_the_debian_package(farm):
    made = farm.execute("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", farm.cwd,
                        timeout=100)
    assert "Warning" not in made.err
    [package] = farm.cwd.glob("halter_*.deb")
    depends = farm.execute("dpkg-deb", "--field", package, "Depends").out
    assert {name.split()[0] for name in depends.split(",")} >= {
        "gdb", "gdbserver", "libzmq5", "libprotobuf-c1", "libjansson4", "libuv1", "libsqlite3-0"}

    farm.execute("dpkg-deb", "--extract", package, "root")
    usr = farm.cwd / "root/usr"
    for path in ("include/halter.h", "lib/libhalter.so", "lib/libhalter.so.0", "lib/libhalter.a",
                 "lib/pkgconfig/halter.pc", "lib/cmake/halter/halter-config.cmake",
                 "share/doc/halter/copyright", "share/doc/halter/docs/c-api.md",
                 "share/doc/halter/README.md", "share/doc/halter/examples/mpi/ring.c",
                 "share/man/man1/halter-run.1", "share/man/man3/libhalter.3",
                 "share/bash-completion/completions/halter",
                 "share/zsh/vendor-completions/_halter"):
        assert (usr / path).exists()
    check_command(farm, usr)
