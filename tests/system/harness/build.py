"""The build under test, and the small programs that tests compile against it."""

import fcntl
import hashlib
import os
import re
import subprocess
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("HALTER_BUILD", SOURCE / "build")).resolve()

COMPILERS = {".c": "gcc", ".cpp": "g++", ".f90": "gfortran"}


def cmake_setting(name):
    cache = (BUILD / "CMakeCache.txt").read_text()
    return re.search(rf"^{name}:\w+=(.*)$", cache, re.MULTILINE)[1]


# Such as "address,undefined"; empty in a plain build.
SANITIZERS = cmake_setting("HALTER_SANITIZE")


def library_flags():
    """A sanitized libhalter works only in a program that is sanitized too."""
    sanitize = [f"-fsanitize={SANITIZERS}", "-fno-sanitize-recover=all"] if SANITIZERS else []
    return [f"-I{SOURCE}/client/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lhalter",
            *sanitize]


class Programs:
    """Compiles tests/system/programs/NAME.{c,cpp,f90}, once for each set of flags, in a folder
    that all workers share."""

    def __init__(self, folder):
        self._folder = folder

    def __call__(self, name, *flags, halter=False):
        """The executable's path. `flags` follow "-g -O0", so they can override those."""
        flags = [*flags, *(library_flags() if halter else [])]
        [source] = (path for suffix in COMPILERS
                    if (path := SOURCE / "tests/system/programs" / (name + suffix)).exists())
        key = hashlib.sha256(repr((name, flags)).encode()).hexdigest()[:12]
        output = self._folder / key / source.stem
        output.parent.mkdir(exist_ok=True)
        command = [COMPILERS[source.suffix], "-g", "-O0", "-D_GNU_SOURCE", "-pthread",
                   "-o", output, source, *flags]
        with open(self._folder / f"{key}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not output.exists():
                subprocess.run(command, cwd=output.parent, check=True)
        return output
