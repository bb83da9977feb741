"""Debugging as an ordinary user under Yama's ptrace_scope of 1, which is Ubuntu's default.

The farm runs in a guest. gdb runs here, where it is quicker, and reaches `halter debug --stdio`
over a serial line.
"""

import json
import os
import platform
import shutil

import pytest

from debugging import GDB, commands
from guest import PATIENCE, Guest
from harness import BUILD, require
from harness.namespaces import unpack

pytestmark = [
    pytest.mark.skipif(platform.machine() != "x86_64", reason="the guest is an x86-64 machine"),
    pytest.mark.timeout(600),
]


@pytest.fixture
def guest(farm, program):
    require(all(map(shutil.which, ["qemu-system-x86_64", "busybox"])), "QEMU and busybox-static")
    helpers = [path for path in (BUILD / "libexec/halter").iterdir() if path.is_file()]
    programs = [BUILD / "bin/halter", *helpers, shutil.which("gdbserver"), program("yama_subject")]
    folders = {os.path.dirname(path) for path in programs} | {"/bin"}
    return Guest(farm, unpack("vmlinuz-cloud-amd64"), programs,
                 {"USER_PATH": ":".join(folders), "HALTER_DIR": "/tmp/farm", "NO_COLOR": 1,
                  "ASAN_OPTIONS": "log_path=/tmp/sanitizer:handle_abort=1",
                  "UBSAN_OPTIONS": "abort_on_error=1"})


def test_an_ordinary_user_attaches_and_holds(farm, guest, program):
    def debug(task, *lines):
        finish = guest.start(guest.demote(f"halter debug {task} --stdio <&9 >&9"))
        settings = ["set sysroot /", f"set remotetimeout {PATIENCE}",
                    f"target remote {guest.serial}"]
        gdb = farm.spawn(*GDB, "--batch", program("yama_subject"), *commands(*settings, *lines))
        said, status = finish()
        ended = gdb.wait() if status == "0" else gdb.kill()
        return said + ended.out + ended.err

    guest.as_root("echo 1 >/proc/sys/kernel/yama/ptrace_scope")
    refused = guest.as_user("sleep 60 & gdbserver --attach - $!; kill $!")
    assert "Operation not permitted" in refused, "Yama does not keep a sibling out"

    # Each command is slow here, so there are few. Task 1 of each array is a script's child.
    subject = 'sh -c "[ {} = 1 ] || exec yama_subject MODE; yama_subject MODE; exit 3"'
    guest.as_user("halter up --slots 6; halter submit --debug -- yama_subject;"
                  f"halter submit --array 0-2 -- {subject.replace('MODE', 'spin')};"
                  "halter submit --array 0-1 --on-crash hold -- "
                  + subject.replace("MODE", "crash"))
    assert "Breakpoint 1, main (" in debug("1.0", "break main", "continue", "detach")
    for task in ("2.0", "2.1"):
        assert "$1 = 1" in debug(task, "print done = 1", "detach")
    guest.as_user("until [ $(halter tasks 3 | grep -c ^3....*held) = 2 ]; do sleep 1; done")
    for task in ("3.0", "3.1"):
        assert "fault (secret=42)" in debug(task, "frame", "detach")

    guest.as_user("halter release 3; halter wait 3 2>/dev/null; halter wait 1", status=7)
    rows = [*json.loads(guest.as_user("halter tasks 2 --json")),
            *json.loads(guest.as_user("halter tasks 3 --json"))]
    assert [row["signal"] or row["exit_code"] for row in rows] == [7, 3, None, "SIGSEGV", 3]
    assert guest.as_root("cat /tmp/sanitizer.* 2>/dev/null", status=None) == ""

    # Where Yama is stricter, both the attach and the doctor say so. A leak check needs ptrace too.
    guest.as_root("export LSAN_OPTIONS=detect_leaks=0")
    guest.as_root("echo 2 >/proc/sys/kernel/yama/ptrace_scope")
    assert "ptrace_scope" in debug("2.2", "detach")
    report = guest.as_user("halter doctor --json", status=1)
    checks = {check["name"]: check for check in json.loads(report)}
    assert "sysctl kernel.yama.ptrace_scope=1" in checks["ptrace"]["fix"]
    assert "tcp_diag" in checks["peer-uid"]["fix"], "the guest has no modules"
