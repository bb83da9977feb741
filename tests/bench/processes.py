"""What the kernel says that a process uses."""

import re
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

PATIENCE = 60


def kilobytes(pid: int, file: str, field: str) -> int:
    found = re.search(rf"^{field}:\s*(\d+) kB", Path(f"/proc/{pid}/{file}").read_text(), re.M)
    if not found:
        raise ProcessLookupError(pid)
    return int(found[1])


def memory(pid: int, field: str) -> int:
    """In bytes: VmRSS is what is resident now, and VmHWM the most that ever was."""
    return kilobytes(pid, "status", field) * 1024


def proportional_size(pid: int) -> int:
    """PSS, in bytes: a page that several processes share is divided among them."""
    return kilobytes(pid, "smaps_rollup", "Pss") * 1024


def threads(pid: int) -> list[Path]:
    return sorted(Path(f"/proc/{pid}/task").iterdir())


def thread_times(pid: int) -> dict[int, float]:
    """The seconds that each living thread has run, by its id."""
    return {int(thread.name): int((thread / "schedstat").read_text().split()[0]) / 1e9
            for thread in threads(pid)}


def cpu_time(*pids: int) -> float:
    return sum(seconds for pid in pids for seconds in thread_times(pid).values())


def children(pid: int) -> list[int]:
    return [int(child) for thread in threads(pid)
            for child in (thread / "children").read_text().split()]


def with_descendants(pids: Iterable[int]) -> list[int]:
    return [each for pid in pids for each in (pid, *with_descendants(children(pid)))]


def stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(PATIENCE)
    process.kill()
    process.wait()
