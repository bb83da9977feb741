"""A small cluster: a login node, and two compute nodes under a real batch system.

Each is a host of a private Network, and all share the user's home folder. The batch system's
packages are laid over /usr and its settings over /etc, on those hosts alone.
"""

import itertools
import re

from .namespaces import IS_ROOT, unpack
from .processes import program_name, read_proc, stat_fields
from .waiting import TIMEOUT, require, wait_for

NODES = ("n1", "n2")
CORES = 4


class Cluster:
    """`login` and each of `nodes`, by name, is a Farm in which no farm is named.

    A node's daemon and its jobs have process ids of their own, as on a real node. So the batch
    system cannot signal anything else, and the ids that its jobs report mean nothing to a test.
    """

    def __init__(self, farm, network):
        require(IS_ROOT, "root, to run a batch system")
        unpacked = unpack("batch-systems")
        self.folder = farm.root / "cluster"
        self._farm = farm
        self._daemons = []
        self._scripts = itertools.count(1)
        hosts = {name: network.host(name).with_env(HALTER_DIR=None, XDG_STATE_HOME=None)
                 for name in ("login", *NODES)}
        self.login = hosts["login"]
        self.nodes = {name: hosts[name] for name in NODES}

        self.write("etc/hosts", "127.0.0.1 localhost\n" +
                   "".join(f"{host.address} {name}\n" for name, host in hosts.items()))
        self.write("etc/passwd", f"root:x:0:0::{farm.env['HOME']}:/bin/bash\n"
                                 "nobody:x:65534:65534::/:/bin/sh\n")
        # Grid Engine gives a job a PATH of its own.
        (self.folder / "usr/local/bin").mkdir(parents=True)
        (self.folder / "usr/local/bin/halter").symlink_to(farm.executable)
        self.configure()
        for host in hosts.values():
            host.shell(f"mount -t overlay -o lowerdir={self.folder}/usr:{unpacked}:/usr usr /usr &&"
                       f" mount -t overlay -o lowerdir={self.folder}/etc:/etc etc /etc &&"
                       " mount -t tmpfs run /run")

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def daemon(self, host, *command, **options):
        """The shell is there to reap orphans. When it is killed, so is all that it led to."""
        self._daemons.append(host.spawn("unshare", "--pid", "--kill-child", "--mount-proc",
                                        "bash", "-c", '"$@" & wait', "init", *command, **options))

    def wait_until(self, condition, what):
        def check():
            for daemon in self._daemons:
                assert daemon.running, f"a daemon of the cluster ended: {daemon.result}"
            return condition()
        return wait_for(check, what)

    def close(self):
        for daemon in self._daemons:
            daemon.kill()

    def submit(self, script, *options):
        """Submits a script's path, or lines for bash, from `login.cwd`. Returns the job's id."""
        if isinstance(script, str):
            script = self.write(f"script{next(self._scripts)}.sh", f"#!/bin/bash\n{script}\n")
        return self.submit_file(script, options)

    def output(self, job):
        """What the job has written so far to stdout and stderr; for an array, all its tasks."""
        return "".join(path.read_text(errors="replace") for path in self.output_files(job))

    def wait_for_output(self, job, text):
        def check():
            listed = job in self.jobs()
            output = self.output(job)
            assert text in output or listed, f"job {job} ended without {text!r}:\n{output}"
            return text in output and output
        return self.wait_until(check, f"{text!r} from batch job {job}")

    def wait(self, job, timeout=TIMEOUT):
        """The job's output, once it has left the queue."""
        wait_for(lambda: job not in self.jobs(), f"batch job {job} to end", timeout)
        return self.output(job)

    def pids(self, node, program):
        """The processes of that name on a node, by the ids that `farm.kill` takes."""
        local = re.compile(re.escape(self.nodes[node].address).encode() + rb"\s+/32 host LOCAL")
        return [pid for pid in self._farm.pids()
                if program_name(pid) == program and local.search(read_proc(pid, "net/fib_trie"))]

    @staticmethod
    def parent(pid):
        return int(stat_fields(pid)[1])
