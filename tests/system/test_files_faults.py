"""Sent files cross once, within bounds, whatever breaks on the way."""

import hashlib
import json
import os
import shutil
import signal

import pytest

from harness import wait_for
from shipping import MIB, YARD, cached, private_folders, put, put_random, sizes
from wire import Peer

PARTIAL = "farm.job*/*.partial"


def traffic(host, direction):
    [link] = json.loads(host.shell("ip -json -statistics link show eth0").out)
    return link["stats64"][direction]["bytes"]


def throttle(host, rate):
    """Of what it sends, so that other messages can pass in the middle of a transfer."""
    host.shell(f"tc qdisc replace dev eth0 root tbf rate {rate} burst 128k latency 100ms")


def ration(sender, receiver, megabytes):
    """From now on, lets that much through and then loses the rest."""
    chain = f"ip faults from{sender.address.rpartition('.')[2]}"
    receiver.execute("nft", "-f", "-", input=f"""
        add chain {chain} {{ type filter hook input priority 0; }}
        flush chain {chain}
        add rule {chain} ip saddr {sender.address} meta length > 1000 \\
            quota over {megabytes} mbytes drop
    """)


@pytest.fixture
def hosts(network):
    """A submitter's, a coordinator's and an agent's; and the coordinator."""
    desk, head, node = (network.host(name) for name in ("desk", "head", "node"))
    coordinator = head.coordinator("--listen", head.address)
    agent = node.agent()
    yield desk, head, node, coordinator
    agent.stop()


def gate(farm):
    return f"until [ -e {farm.root}/go ]; do sleep 0.02; done"


def test_content_crosses_once(farm, hosts):
    desk, head, node, _ = hosts
    size = 4 * MIB
    digest = put_random(farm.cwd / "data/large", size)
    shutil.copy(farm.cwd / "data/large", farm.cwd / "renamed")

    def check(*args, tasks=1):
        assert desk.halter("run", *args).out.split()[::2] == tasks * [digest]

    check("--array", "1-8", "--send", "data", "--send", "renamed", "sh", "-c",
          "md5sum data/large; echo spoilt > data/large", tasks=8)
    put(farm.cwd / "data/small", "the folder has changed, but not its large file")
    check("--send", "data", "md5sum", "data/large")
    check("--send", "renamed", "md5sum", "renamed")
    assert size < traffic(desk, "tx") < 1.5 * size
    assert size < traffic(node, "rx") < 1.5 * size

    for job, left in ((1, [size]), (3, [size]), (2, [])):
        head.halter("forget", job)
        assert sizes(farm.dir, "farm.sent/*") == left
    check("--send", "renamed", "md5sum", "renamed")
    assert 2 * size < traffic(desk, "tx") and traffic(node, "rx") < 1.5 * size


def test_transfers_go_on_from_where_they_were(farm, hosts):
    desk, head, node, coordinator = hosts
    size = 16 * MIB
    digest = put_random(farm.cwd / "large", size)
    command = ["run", "--send", "large", "--fetch", "large", "md5sum", "large"]

    def await_stall(folder, pattern, megabytes):
        wait_for(lambda: sum(sizes(folder, pattern)) > (megabytes - 1) * MIB, pattern)

    def restart(sender, receiver, megabytes=99):
        coordinator.kill()
        ration(sender, receiver, megabytes)
        coordinator.restart()

    ration(desk, head, 6)
    ration(head, node, 12)
    ration(node, head, 12)
    first = desk.spawn_halter(*command)
    await_stall(farm.dir, PARTIAL, 6)
    first.stop(signal.SIGINT)
    restart(desk, head, 6)
    run = desk.spawn_halter(*command)
    await_stall(farm.dir, PARTIAL, 11)
    restart(desk, head)
    await_stall(farm.tmp, YARD + ".partial", 12)
    restart(head, node)
    await_stall(farm.dir, "farm.job*/*.fetched", 12)
    restart(node, head)

    assert run.wait(0).out.split()[0] == digest
    [job] = head.json("status")
    assert head.task(job["id"])["attempts"] == 1
    assert hashlib.md5((farm.cwd / f"{job['id']}.0/large").read_bytes()).hexdigest() == digest
    for host, direction in ((desk, "tx"), (node, "rx"), (node, "tx")):
        assert traffic(host, direction) < 1.5 * size


def test_a_transfer_can_be_cancelled_and_holds_up_no_other_task(farm, hosts):
    desk, head, node, _ = hosts
    digest = put_random(farm.cwd / "large", 32 * MIB)
    throttle(head, "4mbit")  # it would take longer than any test waits
    job = desk.submit("--send", "large", "true")
    wait_for(lambda: sum(sizes(farm.tmp, YARD + ".partial")) > 0)
    assert "waiting for its files to reach agent" in head.halter("status", job).out
    assert "its files to reach agent" in head.halter("tasks", job).out
    assert head.halter("run", "echo", "passed").out == "passed\n"
    head.halter("cancel", job)
    head.halter("wait", job, status=130)
    assert sizes(farm.tmp, YARD + ".partial")
    throttle(head, "10gbit")
    assert digest in desk.halter("run", "--send", "large", "md5sum", "large").out
    assert traffic(node, "rx") < 35 * MIB


def test_a_file_that_changes_on_its_way_is_refused(farm, hosts):
    desk, head, _, coordinator = hosts
    large = farm.cwd / "large"

    def overwrite(path, offset):
        with open(path, "r+b") as file:
            file.seek(offset)
            file.write(os.urandom(16))

    def interfere(action):
        digest = put_random(large, 6 * MIB)
        before = set(farm.dir.glob(PARTIAL))
        ration(desk, head, 1)
        run = desk.spawn_halter("run", "--send", "large", "md5sum", "large")
        [partial] = wait_for(lambda: [path for path in set(farm.dir.glob(PARTIAL)) - before
                                      if path.stat().st_size > 100])
        action(partial)
        ration(desk, head, 99)
        return digest, run.wait()

    def keeping_its_date(_):
        status = large.stat()
        overwrite(large, 5 * MIB)
        os.utime(large, ns=(status.st_atime_ns, status.st_mtime_ns))

    for action in (lambda _: overwrite(large, 0), keeping_its_date):
        assert "large changed while it was being sent" in interfere(action)[1].expect(125).err
    assert head.json("status") == []

    def as_a_loss_of_power_might(partial):
        coordinator.kill()
        overwrite(partial, 0)
        coordinator.restart()

    digest, result = interfere(as_a_loss_of_power_might)
    assert result.expect(0).out.split()[0] == digest


def test_files_are_stored_before_a_job_is_acknowledged(farm):
    coordinator = farm.coordinator()
    digests = [put_random(farm.cwd / name, size) for name, size in (("small", 99), ("large", MIB))]
    job = farm.submit("--send", "small", "--send", "large", "md5sum", "small", "large")
    coordinator.restart()
    shutil.move(farm.cwd / "large", farm.cwd / "moved")
    (farm.cwd / "small").unlink()
    farm.agent()
    farm.halter("wait", job)
    assert farm.output(job).decode().split()[::2] == digests

    [stored] = farm.dir.glob("farm.sent/*")
    stored.write_bytes(bytes(MIB))
    farm.agent(name="fresh")
    spoilt = farm.halter("run", "--agent", "fresh", "--send", "moved", "true", status=126)
    assert "cannot receive moved" in spoilt.err and "digest" in spoilt.err
    stored.unlink()
    assert digests[1] in farm.halter("run", "--agent", "fresh", "--send", "moved", "md5sum",
                                     "moved").out


def test_the_cache_keeps_within_its_bound_and_outlasts_cleaning(farm):
    _, agent = farm.start("--cache", "5M", "--log-level", "debug", slots=1)
    digests = [put_random(farm.cwd / str(name), 2 * MIB) for name in range(6)]

    def arrivals():
        return agent.log.count("for the cache")

    def check(name):
        assert digests[name] in farm.halter("run", "--send", name, "md5sum", name).out

    sweep = farm.halter("run", "--array", "0-5", "--keep-order", "--send", "{}", "sh", "-c",
                        "md5sum {}; find .. -maxdepth 1 -type f | wc -l").out.split()
    assert sweep[::3] == digests and max(map(int, sweep[2::3])) == 2
    for name, total in ((4, 6), (0, 7), (4, 7), (5, 8)):
        check(name)
        assert arrivals() == total

    put_random(farm.cwd / "huge", 6 * MIB)
    farm.halter("run", "--array", "1-4", "--send", "huge", "true")
    assert arrivals() == 9
    wait_for(lambda: sum(cached(farm)) <= 5 * MIB)

    check(1)
    [path] = (path for path in farm.tmp.glob(YARD) if path.is_file())
    path.write_bytes(bytes(2 * MIB))
    check(1)
    wait_for(lambda: not private_folders(farm))
    [spool] = farm.tmp.glob("halter-*/*/spool")
    shutil.rmtree(spool, ignore_errors=True)
    check(1)
    assert arrivals() == 12


def test_a_killed_agent_leaves_no_files(farm):
    _, agent = farm.start()
    put(farm.cwd / "file", "text")
    job = farm.submit("--send", "file", "sh", "-c", f"{gate(farm)}; cat file")
    farm.wait_for_state(job, "running")
    assert private_folders(farm)
    agent.kill()
    wait_for(lambda: not private_folders(farm))
    agent.restart()
    (farm.root / "go").touch()
    farm.halter("wait", job)
    assert farm.output(job) == b"text"
    agent.stop()
    assert cached(farm) == []


def test_an_agent_reads_only_what_its_own_tasks_are_sent(farm):
    farm.coordinator()
    for name in ("0", "1", "other"):
        put(farm.cwd / name, f"secret {name}")
    farm.submit("--agent", "absent", "--send", "other", "true")
    farm.submit("--agent", "byhand", "--array", "0-1", "--send", "{}", "true")
    with Peer(farm.agent_access) as peer:
        orders = peer.hello(as_agent=True)
        assignment = orders.partition("kind: RUN assignment: ")[2].split()[0]
        while not peer.receive().startswith("welcome"):
            pass

        def read(stream, name):
            digest = hashlib.blake2b(f"secret {name}".encode(), digest_size=32).digest()
            escaped = "".join(f"\\{byte:03o}" for byte in digest)
            peer.send(f"open {{stream: {stream} subject {{kind: CARGO channel: STDOUT job: 1"
                      f' task: 0 attempt: 0 assignment: {assignment} digest: "{escaped}"}}}}')
            return peer.ask(f"credit {{stream: {stream} acknowledged: 0 limit: 99}}")

        assert "secret 0" in read(1, "0")
        assert "only the files of its own tasks" in read(3, "1")
        assert "only the files of its own tasks" in read(5, "other")


def test_a_coordinator_without_room_refuses_a_file_and_carries_on(farm, small_disk):
    disk = small_disk(farm.dir, "16M")
    farm = disk.farm
    farm.start()
    digests = [put_random(farm.cwd / name, 7 * MIB) for name in ("first", "second")]
    farm.halter("run", "--send", "first", "true")
    refused = farm.halter("run", "--send", "second", "true", status=125).err
    assert "cannot send" in refused and "second" in refused and "halter forget" in refused
    assert digests[0] in farm.halter("run", "--send", "first", "md5sum", "first").out
    farm.halter("forget", "--older-than", "0")
    assert digests[1] in farm.halter("run", "--send", "second", "md5sum", "second").out


def test_an_agent_with_little_room(farm, small_disk):
    disk = small_disk(farm.tmp, "12M")
    farm = disk.farm
    _, agent = farm.start("--cache", "1G", slots=4)
    digests = [put_random(farm.cwd / name, 5 * MIB) for name in ("first", "second")]
    for name, digest in zip(("first", "second"), digests):
        one_at_a_time = farm.halter("run", "--array", "1-4", "--send", name, "md5sum", name)
        assert one_at_a_time.out.split()[::2] == 4 * [digest]

    for size in (7, 13):  # it fits in the cache but not twice; and it does not fit at all
        put_random(farm.cwd / "huge", size * MIB)
        refused = farm.halter("run", "--send", "huge", "true", status=126).err
        assert "huge" in refused and "TMPDIR" in refused

    farm.halter("run", "--fetch", "hog", "sh", "-c", "cat /dev/zero > hog", status=1)
    assert (farm.cwd / "5.0/hog").stat().st_size > 10 * MIB

    wait_for(lambda: not private_folders(farm))
    disk.fill()
    run = farm.spawn_halter("run", "--send", "first", "md5sum", "first")
    agent.wait_for_output("work is paused")
    disk.free()
    assert digests[0] in run.wait(0).out


def test_fetching_to_a_full_disk_leaves_nothing_half_written(farm, small_disk):
    disk = small_disk("results", "1M")
    farm = disk.farm
    full = farm.halter("run", "-o", "results", "--fetch", "made", "truncate", "-s", "2M", "made",
                       status=125).err
    assert "No space left" in full and "fetch 1" in full
    assert os.listdir(farm.path("results")) == []
    disk.resize("4M")
    farm.halter("fetch", 1, "-o", "results")
    assert farm.path("results/1.0/made").read_bytes() == bytes(2 * MIB)
