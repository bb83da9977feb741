"""What a farm costs over running the same commands directly."""

import os
import time
import zlib
from functools import partial
from pathlib import Path
from random import Random
from statistics import median

from farm import HALTER, PROGRAMS, Farm, stdout_of
from figures import MB, Report, check, check_ids, interleave, timed
from processes import children, memory

REPETITIONS = 5
CHUNK = 4 * MB
COMMIT_SIZE = 8192
TASK_TIME = 0.002


def time_halter_echo(farm: Farm, tasks: int) -> float:
    seconds, output = timed(
        lambda: farm.halter("run", "--array", f"0-{tasks - 1}", "--", "echo", "{}"))
    check_ids(output.splitlines(keepends=True), tasks)
    return seconds


def time_xargs_echo(farm: Farm, tasks: int) -> float:
    ids = b"".join(b"%d\n" % task for task in range(tasks))
    seconds, output = timed(lambda: farm.execute("xargs", "-P2", "-n1", "echo", input=ids))
    check_ids(output.splitlines(keepends=True), tasks)
    return seconds


def echo(report: Report, tasks: int) -> None:
    with Farm() as farm:
        halter, xargs = interleave(REPETITIONS, lambda: time_halter_echo(farm, tasks),
                                   lambda: time_xargs_echo(farm, tasks))
    ratio = report.compare("halter run", halter, "xargs -P2 -n1", xargs, "s")
    report.at_most("time against xargs", ratio, 0.9, "times")


def time_syncs(path: Path, count: int) -> list[float]:
    """Like the farm's commits, these overwrite, and find the disk idle."""
    with path.open("wb", buffering=0) as file:
        def write_and_sync(offset: int) -> None:
            os.pwrite(file.fileno(), bytes(COMMIT_SIZE), offset)
            os.fdatasync(file.fileno())
        file.write(bytes(count * COMMIT_SIZE))
        os.fsync(file.fileno())
        times = []
        for offset in range(0, count * COMMIT_SIZE, COMMIT_SIZE):
            time.sleep(TASK_TIME)
            times.append(timed(partial(write_and_sync, offset))[0])
        return times


def latency(report: Report, tasks: int) -> None:
    with Farm() as farm:
        times = [int(word) / 1e6 for word in farm.execute(PROGRAMS / "round_trip", tasks).split()]
        syncs = time_syncs(farm.root / "syncs", tasks)
    direct, halter = times[0::2], times[1::2]
    report.compare("submit to result", halter, "posix_spawn", direct, "ms")
    report.figure("a bare sync on this disk; a task needs two", syncs, "ms")
    report.at_most("time added", median(halter) - median(direct), 0.0015, "ms")


def slow_disk(report: Report, tasks: int) -> None:
    with Farm() as usual:
        tally = usual.root / "tally"
        preload = {"LD_PRELOAD": str(PROGRAMS / "libslow_sync.so"), "SLOW_SYNC_TALLY": str(tally)}
        with Farm(daemon_variables=preload) as slowed:
            syncs_at_start = tally.stat().st_size
            slow, fast = interleave(REPETITIONS, lambda: tasks / time_halter_echo(slowed, tasks),
                                    lambda: tasks / time_halter_echo(usual, tasks))
            check(tally.stat().st_size > syncs_at_start, "no sync was slowed")
    ratio = report.compare("with 5 ms more for each sync", slow, "this disk", fast, "tasks/s")
    report.at_least("throughput kept", ratio, 0.8, "%")


def output(report: Report, megabytes: int) -> None:
    peaks: dict[str, int] = {}

    def note_peaks(client: int) -> None:
        processes = [("halter run", client), ("coordinator", farm.coordinator.pid),
                     ("agent", farm.agent.pid),
                     *(("keeper", keeper) for keeper in children(farm.agent.pid))]
        for name, pid in processes:
            peaks[name] = max(peaks.get(name, 0), memory(pid, "VmHWM"))

    def drain(*command: object) -> None:
        size = checksum = 0
        with farm.reading(*command) as process:
            while chunk := stdout_of(process).read(CHUNK):
                size += len(chunk)
                checksum = zlib.crc32(chunk, checksum)
                # With more unread than a pipe holds, the command cannot have ended.
                if command[0] == HALTER and megabytes * MB - size >= MB:
                    note_peaks(process.pid)
        check((size, checksum) == (megabytes * MB, expected), "the output is not exact")

    def through_halter() -> float:
        seconds, _ = timed(lambda: drain(HALTER, "run", "--", "cat", data))
        farm.halter("forget", "last")
        return seconds

    with Farm() as farm:
        data = farm.root / "data"
        random = Random(1)
        expected = 0
        with data.open("wb") as file:
            for _ in range(megabytes):
                block = random.randbytes(MB)
                expected = zlib.crc32(block, expected)
                file.write(block)
        halter, direct = interleave(3, through_halter,
                                    lambda: timed(lambda: drain("cat", data))[0])
    report.compare("halter run -- cat", halter, "cat", direct, "s")
    report.at_least("rate", megabytes * MB / median(halter), 200 * MB, "MB/s")
    check(len(peaks) == 4, "the output was too small to see every process at work")
    for name, peak in peaks.items():
        report.at_most(f"peak memory, {name}", peak, 64 * MB, "MB")
