"""What it costs to send files to a task and fetch them back."""

import shutil
import time
from contextlib import suppress
from pathlib import Path
from random import Random

from farm import HALTER, Farm
from figures import MB, Report, check, interleave, timed
from processes import memory

REPETITIONS = 3
SMALL_FILES_PER_MB = 10
SMALL_FILE = 1000


def write_data(folder: Path, megabytes: int) -> None:
    random = Random(1)
    for number in range(megabytes * SMALL_FILES_PER_MB):
        path = folder / f"{number // 100}/{number}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(random.randbytes(SMALL_FILE))
    with (folder / "large").open("wb") as file:
        for _ in range(megabytes):
            file.write(random.randbytes(MB))


def round_trip(report: Report, megabytes: int) -> None:
    peaks: dict[str, int] = {}
    again: list[float] = []

    def run(farm: Farm, *options: object) -> None:
        with farm.reading("sh", "-c", 'exec "$@" 2>/dev/null', "sh", HALTER, "run", "--send", data,
                          *options, "true") as client:
            while client.poll() is None:
                for name, process in (("halter run", client), ("coordinator", farm.coordinator),
                                      ("agent", farm.agent)):
                    with suppress(ProcessLookupError):
                        peaks[name] = max(peaks.get(name, 0), memory(process.pid, "VmHWM"))
                time.sleep(0.01)

    def through_halter() -> float:
        with Farm() as farm:
            seconds, _ = timed(lambda: run(farm, "--fetch", "data", "-o", farm.root))
            farm.execute("diff", "-r", data, farm.root / "1.0/data")
            again.append(timed(lambda: run(farm))[0])
        return seconds

    def directly() -> float:
        seconds, _ = timed(lambda: home.execute(
            "sh", "-ec", 'mkdir "$1/copies"; cp -a "$1/data" "$1/copies/there"; sync -f "$1";'
            'cp -a "$1/copies/there" "$1/copies/back"; sync -f "$1"', "sh", home.root))
        shutil.rmtree(home.root / "copies")
        return seconds

    with Farm(slots=0) as home:
        data = home.root / "data"
        write_data(data, megabytes)
        home.execute("sync", "-f", data)
        halter, direct = interleave(REPETITIONS, through_halter, directly)
    report.compare("--send and --fetch", halter, "cp -a there and back, synced", direct, "s")
    report.figure("--send alone, once it is cached", again, "s")
    check(len(peaks) == 3, "the files were too small to see every process at work")
    for name, peak in peaks.items():
        report.at_most(f"peak memory, {name}", peak, 64 * MB, "MB")
