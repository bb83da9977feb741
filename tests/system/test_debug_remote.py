"""Debugging from a machine that has none of the task's files, with gdb and as IDEs do."""

import itertools
import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from debugging import GDB, Halted, debug, run_gdb

LIBRARY = "int twice(int number) {\n    return 2 * number; /* in the library */\n}\n"
MAIN = """int twice(int number);
int main(void) {
    int four = twice(2); /* in the program */
    return four - 4;
}
"""


class Far:
    """A farm on one host, and a desk from which its folder of programs is hidden."""

    def __init__(self, farm, network):
        self.node, desk = network.host("node"), network.host("desk")
        self.folder = farm.root / "it's <mine> & far"
        for name in ("src", "build", "lib"):
            (self.folder / name).mkdir(parents=True)
        (self.folder / "src/twice.c").write_text(LIBRARY)
        (self.folder / "src/main.c").write_text(MAIN)
        farm.shell("gcc -g -shared -fPIC ../src/twice.c -o ../lib/libtwice.so && cd ../lib &&"
                   " objcopy --only-keep-debug libtwice.so twice.debug &&"
                   " objcopy -g --add-gnu-debuglink=twice.debug libtwice.so && cd ../build &&"
                   " gcc -g ../src/main.c -L../lib -ltwice -Wl,-rpath,'$ORIGIN/../lib' -o far",
                   cwd=self.folder / "build")
        self.program = self.folder / "build/far"
        self.node.coordinator("--listen", self.node.address)
        self.agent = self.node.agent()
        access = shutil.copy(farm.client_access, farm.root)
        for folder in (self.folder, farm.dir):
            network.hide(desk, folder)
        self.desk = desk.with_env(HALTER_DIR=None, HALTER_ACCESS=access)
        self.cache = Path(farm.env["HOME"]) / ".cache/halter"

    def halted(self):
        return Halted(self.desk, self.program)

    def kept(self):
        return {path.name: path.stat().st_ino for path in (self.cache / "files").iterdir()}


@pytest.fixture
def far(farm, network):
    return Far(farm, network)


def test_symbols_and_sources_are_fetched_once_and_kept_within_bounds(far):
    tour = ("step", "backtrace", "print errno", "continue")
    tasks = [far.halted() for _ in range(2)]
    together = [far.desk.spawn_halter("debug", task.name, "--batch", "-ex", "step", "-ex", "c",
                                      stderr=subprocess.STDOUT) for task in tasks]
    for command in together:
        text = command.wait(0).out
        assert "in the program */" in text and "in the library */" in text
        assert "warning" not in text.lower() and "halter:" not in text
    # The program, the library, its debug information and two sources; but not the C library.
    kept = far.kept()
    assert len(kept) == 5 and list((far.cache / "tasks").iterdir()) == []

    leftover = far.cache / "tasks/9.9"
    leftover.mkdir()
    (leftover / ".draft").write_text("half a file")
    (far.cache / "tasks/9.9.lock").touch()
    assert "twice (number=2)" in far.halted().debug(*tour)
    assert far.kept() == kept and list((far.cache / "tasks").iterdir()) == []

    shutil.rmtree(far.cache)
    assert "in the library */" in far.halted().debug(*tour, env={"HALTER_CACHE_SIZE": "1K"})
    assert sum(path.stat().st_size for path in (far.cache / "files").iterdir()) <= 1024

    text = far.halted().debug(*tour, env={"XDG_CACHE_HOME": "/dev/null"})
    assert "there is no cache" in text and "twice (number=2)" in text


def test_a_local_copy_is_used_and_a_rebuilt_program_is_not(far, farm, program):
    shutil.copy(far.program, farm.path("far"))
    task = far.halted()
    shutil.copy(program("debuggee"), far.folder / "new")
    text = run_gdb(far.desk, f"| halter debug {task.name} --stdio", "break twice", "tbreak main",
                   "continue", "disconnect")
    assert "main () at ../src/main.c:3" in text
    assert not any(name.endswith(f"-{far.program.stat().st_size:x}") for name in far.kept())

    farm.path("far").unlink()
    (far.folder / "new").replace(far.program)
    assert "in the program */" in debug(far.desk, task.name, "frame")


# ---- IDEs. The commands are those that each sends, in its order.

class Machine:
    """A gdb that is driven through GDB/MI."""

    def __init__(self, farm, *command):
        self.process = farm.spawn(*command, *GDB[1:], stdin=subprocess.PIPE)
        self._tokens = itertools.count(1000)

    def do(self, *lines):
        """Each must succeed. Returns the last one's result."""
        for line in lines:
            token = next(self._tokens)
            self.process.write(f"{token}{line}\n")
            result = self.process.wait_until(
                lambda: re.search(rf"^{token}\^(.*)\n", self.process.out, re.M), line)[1]
            assert not result.startswith("error"), f"{line}: {result}"
        return result

    def run(self, line):
        """Returns the record of the stop that follows."""
        start = len(self.process.out)
        self.do(line)
        return self.process.wait_until(
            lambda: re.search(r"^\*stopped,(.*)\n", self.process.out[start:], re.M), "a stop")[1]


def source_at(stop):
    name, line = re.search(r'fullname="([^"]*)",line="(\d+)"', stop).groups()
    return Path(name).read_text().splitlines()[int(line) - 1]


def test_vs_code_debugs_with_the_printed_configuration(far, farm):
    local = shutil.copy(far.program, farm.path("copy"))
    task = far.halted()
    launch = json.loads(far.desk.halter("debug", "--print-config", "--", "./copy").out)
    assert [prompt["id"] for prompt in launch["inputs"]] == ["halterTask"]
    [config] = json.loads(json.dumps(launch["configurations"]).replace("${input:halterTask}",
                                                                       task.name))
    assert config["program"] == str(local) and config["stopAtConnect"]

    gdb = Machine(far.desk, config["miDebuggerPath"], "--interpreter=mi")
    gdb.do("-gdb-set mi-async on", *(step["text"] for step in config["setupCommands"]),
           '-interpreter-exec console "set pagination off"', "-gdb-set auto-solib-add on",
           f"-environment-cd {farm.cwd}", f"-file-exec-and-symbols {config['program']}",
           '-interpreter-exec console "show architecture"', "-break-insert -f main",
           f"-target-select remote {config['miDebuggerServerAddress']}",
           "-break-insert -f twice.c:2")
    assert "in the program" in source_at(gdb.run("-exec-continue"))
    gdb.do("-break-delete 1", "-thread-info")
    assert "in the library" in source_at(gdb.run("-exec-continue"))
    assert 'func="main"' in gdb.do("-stack-list-arguments 0 0 0", "-stack-list-frames 0 1000")
    assert 'value="2"' in gdb.do("-stack-list-variables --thread 1 --frame 0 0",
                                 '-var-create --thread 1 --frame 0 - * "number"')
    gdb.do('-var-assign var1 "3"')
    assert 'exit-code="02"' in gdb.run("-exec-continue")
    gdb.do("-gdb-exit")
    far.desk.halter("wait", task.job, status=2)


@pytest.mark.parametrize("non_stop", [False, True])
def test_eclipse_debugs_with_the_printed_configuration(far, farm, non_stop):
    local = shutil.copy(far.program, farm.path("copy"))
    task = far.halted()
    printed = far.desk.halter("debug", "--print-config=eclipse", "--listen", 7001, "--", local)
    config = {element.get("key").rpartition(".")[2]: element.get("value")
              for element in ElementTree.fromstring(printed.stdout)}
    assert "halter debug JOB.TASK --listen 7001" in printed.err
    listen = far.desk.spawn_halter("debug", task.name, "--listen", config["PORT"])
    listen.wait_for_output("127.0.0.1:7001")

    gdb = Machine(far.desk, *shlex.split(config["DEBUG_NAME"]), "--interpreter", "mi2")
    mode = "on" if non_stop else "off"
    gdb.do("-list-features", "-gdb-version", f"-environment-cd {farm.cwd}",
           "-gdb-set breakpoint pending on", "-gdb-set detach-on-fork on",
           "-enable-pretty-printing", "-gdb-set print object on",
           "-gdb-set print sevenbit-strings on", "-gdb-set host-charset UTF-8",
           f"-gdb-set target-async {mode}", "-gdb-set pagination off", f"-gdb-set non-stop {mode}",
           "-gdb-set auto-solib-add on",
           f"-file-exec-and-symbols --thread-group i1 {config['PROGRAM_NAME']}",
           f"-target-select remote {config['HOST']}:{config['PORT']}", "-list-thread-groups",
           f"-break-insert --thread-group i1 -t -f {config['DEBUGGER_STOP_AT_MAIN_SYMBOL']}")
    assert "in the program" in source_at(gdb.run("-exec-continue --thread-group i1"))
    assert "in the library" in source_at(gdb.run("-exec-step --thread 1 1"))
    assert 'depth="2"' in gdb.do("-list-thread-groups i1", "-stack-info-depth --thread 1 11")
    assert 'value="2"' in gdb.do("-data-evaluate-expression --thread 1 --frame 0 number")
    gdb.do("-target-detach i1", "-gdb-exit")
    listen.wait(0)
    far.desk.halter("wait", task.job)


def test_a_configuration_is_printed_for_a_task_or_refused(farm):
    farm.start()
    farm.script("tool", "#!/bin/sh\n")
    job = farm.submit("--debug", "--", "./tool", "an argument")
    launch = json.loads(farm.halter("debug", job, "--print-config=vscode").out)
    [config] = launch["configurations"]
    assert config["program"] == str(farm.cwd / "tool") and launch["inputs"] == []
    assert config["miDebuggerServerAddress"] == f"| halter debug {job}.0 --stdio"
    assert "is not vscode or" in farm.halter("debug", "--print-config=vi", status=125).err
    assert "cannot find ./no" in farm.halter("debug", "--print-config", "--", "./no",
                                             status=125).err
    assert len(farm.json("status")) == 1


def test_memory_that_another_process_is_changing_is_never_stale(farm, program):
    farm.start()
    task = Halted(farm, program("debuggee_sharing"))
    await_a_count = "shell touch asked; while [ -e asked ]; do sleep 0.005; done"
    shown = task.debug("break ready", "continue", *[await_a_count, "print *count"] * 10)
    counts = re.findall(r"^\$\d+ = (\d+)$", shown, re.M)
    assert len(counts) == len(set(counts)) == 10
