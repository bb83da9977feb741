"""A traced job that is deadlocked: what `stacks` and the group debugger say, and its exports."""

import re

from exports import messages_of, otf2_bytes, otf2_events, perfetto_arrows
from grouping import Group, line_of
from harness import wait_for
from mpi import YIELDING, one_host, wrapper_flags

DEADLOCK = f"pending_ring.c:{line_of('deadlock', 'pending_ring.c')}"


def test_a_deadlock_is_named_and_exported(network, program):
    host = one_host(network, slots=3)[0].with_env(**YIELDING)
    ring = program("pending_ring", *wrapper_flags("mpicc", "openmpi"))
    job = host.submit("--mpi", 3, "--trace", "--", ring)
    wait_for(lambda: (host.json("stacks", job)["messages"] or {}).get("cycle"), "the deadlock")
    wait_for(lambda: host.halter("stacks", job).out.count(f"in MPI_Recv at {DEADLOCK}") >= 3)

    messages = host.json("stacks", job)["messages"]
    assert sorted(messages["cycle"]) == [0, 1, 2] and "Deadlock" in messages["verdict"]
    for task, rank in enumerate(messages["ranks"]):
        assert (rank["task"], rank["waits_for"], rank["stuck"]) == (task, (task + 2) % 3, True)
        assert sorted((each["kind"], each["peer"], each["tag"], each["blocking"])
                      for each in rank["pending"]) == sorted([
                          ("receive", (task + 1) % 3, 9, False),
                          ("receive", (task + 2) % 3, 7, True)])
    one = host.halter("stacks", f"{job}.1").out
    assert re.findall(r"^\[(\d)\] in MPI_Recv", one, re.MULTILINE) == ["1"] and "Deadlock" in one

    assert re.search(r"^\[0-2\].* MPI_Recv$", host.halter("stacks", job).out, re.MULTILINE)
    watch = host.spawn_halter("stacks", job, "--watch", "--interval", "100ms")
    watch.wait_until(lambda: "not moving" in watch.out, "a verdict")

    group = Group(host, job)
    said = group.do("focus 2", "messages")
    assert re.findall(rf"^\[(\d)\] in MPI_Recv at {DEADLOCK}", said, re.MULTILINE) == ["2"]
    assert "tag 9" in said and "Deadlock" in said
    group.quit()
    host.halter("cancel", job)
    host.halter("wait", job, status=None)

    watch.wait(0)

    sent = {(0, 1): (1, 10), (1, 2): (1, 20), (2, 0): (1, 30)}
    assert perfetto_arrows(host, job) == [(sender, "MPI_Isend", receiver, "MPI_Waitall", size)
                                          for (sender, receiver), (_, size) in sent.items()]
    assert otf2_bytes(otf2_events(host, job), "MPI_IRECV") == {0: 30, 1: 10, 2: 20}
    host.halter("report", job, "--format", "picl", "-o", "ring.trf")
    assert messages_of(host, "ring.trf") == sent
    before, after = (host.halter("report", source, "--format", "json").json()
                     for source in (job, "ring.trf"))
    assert {name: call["count"] for name, call in after["mpi"]["calls"].items()} == \
        {name: call["count"] for name, call in before["mpi"]["calls"].items()}
    assert "Deadlock" in after["findings"][0]["text"]


def test_ranks_that_poll_from_several_lines_are_stuck_only_if_nobody_can_send(network, program):
    host = one_host(network, slots=3)[0].with_env(**YIELDING)
    polls = program("pending_polls", *wrapper_flags("mpicc", "openmpi"))

    def messages_once(job, condition, what):
        def look():
            messages = host.json("stacks", job)["messages"]
            return messages and messages["ranks"] and condition(messages) and messages
        return wait_for(look, what)

    job = host.submit("--mpi", 2, "--trace", "--", polls, "crossed")
    messages = messages_once(job, lambda found: found["cycle"] == [0, 1], "the deadlock")
    assert [sorted(each["tag"] for each in rank["pending"] if each["blocking"])
            for rank in messages["ranks"]] == [[7, 8]] * 2
    host.halter("cancel", job)

    job = host.submit("--mpi", 3, "--trace", "--", polls, "rounds")
    messages = messages_once(job, lambda found: re.search(r"for \S+ s", found["ranks"][0]["text"]),
                             "a second of polling")
    assert not any(rank["stuck"] for rank in messages["ranks"])
    peers = {each["tag"]: each["peer"] for each in messages["ranks"][0]["pending"]}
    assert peers == {7: 1, 8: None}
    (host.cwd / "go").touch()
    host.halter("wait", job)
    mpi = host.halter("report", job, "--format", "json").json()["mpi"]
    assert [mpi["calls"][name]["count"] for name in ("MPI_Test", "MPI_Iprobe")] == \
        [int(count) for count in host.output(f"{job}.0").split()]
    assert mpi["ranks"][0]["idle_seconds"] > 0.5
