"""Several hosts and small disks on one machine. The machine's own network and mounts are never
touched, and without root a user namespace stands in for it."""

import ctypes
import errno
import itertools
import os
import subprocess
from pathlib import Path

from .build import SOURCE
from .waiting import require

IS_ROOT = os.geteuid() == 0
CLONE_NEWNET = 0x40000000

# Before a command, this runs it on the machine's own network.
MACHINE = []

FILTER = """
table ip faults {
    set unheard { type ipv4_addr; }
    chain input { type filter hook input priority 0; ip saddr @unheard drop; }
}
"""


def leave_machines_network():
    """Gives this process and its children a loopback of their own, if it may have one. A port that
    a stopped farm will want again can then not be taken by another test."""
    global MACHINE
    network = os.open("/proc/self/ns/net", os.O_RDONLY)
    if ctypes.CDLL(None).unshare(CLONE_NEWNET) == 0:
        MACHINE = ["nsenter", f"--net=/proc/{os.getpid()}/fd/{network}"]
        subprocess.run("ip link set lo up", shell=True, check=True, env={"PATH": "/usr/sbin:/sbin"})


def unpack(name):
    """The path of something of Debian's that is downloaded once, and never installed."""
    answer = subprocess.check_output([*MACHINE, SOURCE / "tools/unpack.sh", name], text=True)
    return Path(answer.strip())


class Namespaces:
    """New namespaces, kept by a process that does nothing. `farm` runs commands in them."""

    def __init__(self, farm, kinds, parent=None):
        enter = parent.enter if parent else []
        user = [] if IS_ROOT or parent else ["--map-root-user"]
        command = [*enter, "unshare", *user, *kinds, "sh", "-c", "echo; exec cat"]
        # It is not marked as the test's, so it outlasts teardown; it ends when its stdin does.
        self._holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        require(self._holder.stdout.readline(), "root, or unprivileged user namespaces")
        self.pid = self._holder.pid
        join_user = [] if IS_ROOT else ["--user", "--preserve-credentials"]
        self.enter = ["/usr/bin/nsenter", f"--target={self.pid}", *join_user, *kinds]
        self.farm = farm.inside(self.enter, self.pid)

    def close(self):
        self._holder.communicate()


class Disk:
    """A tmpfs at `path`, which only commands run through `disk.farm` see."""

    def __init__(self, farm, path, size):
        self.farm = farm
        self.path = farm.cwd / path
        self._filler = farm.path(self.path / "filler")
        farm.execute("mkdir", "-p", self.path)
        farm.execute("mount", "-t", "tmpfs", "-o", f"size={size},mode=700", "tmpfs", self.path)

    def fill(self):
        """Takes all the space that is left."""
        with open(self._filler, "ab", buffering=0) as filler:
            try:
                while True:
                    filler.write(bytes(1 << 16))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise

    def free(self):
        """Gives back what `fill` took."""
        self._filler.unlink()

    def resize(self, size):
        self.farm.execute("mount", "-o", f"remount,size={size}", self.path)


class Network:
    """Hosts on one bridge, which has a namespace of its own and leads nowhere else.

    A host is a Farm with its own `address`, host name, loopback and mounts. Hosts share files,
    the farm's folder among them, until `hide` takes some away.
    """

    def __init__(self, farm):
        self._farm = farm
        self._switch = Namespaces(farm, ["--net"])
        self._spaces = [self._switch]
        self._hosts = []
        self._switch.farm.shell("ip link add name switch up type bridge")

    def host(self, name):
        number = len(self._hosts) + 1
        space = Namespaces(self._farm, ["--net", "--mount", "--uts"], self._switch)
        self._spaces.append(space)
        host = space.farm
        host.address = f"192.0.2.{number}"
        self._switch.farm.shell(f"ip link add name port{number} up master switch"
                                f" type veth peer name eth0 netns {space.pid}")
        host.shell(f"hostname {name} && ip link set lo up && ip link set eth0 up &&"
                   f" ip address add {host.address}/24 dev eth0 && nft -f -", input=FILTER)
        self._hosts.append(host)
        return host

    def drop(self, sender, receiver):
        """Silently loses every packet in this one direction."""
        receiver.execute("nft", f"add element ip faults unheard {{ {sender.address} }}")

    def cut(self, host, *others):
        """Parts `host` from `others`, or from every other host, in both directions."""
        for other in others or self._hosts:
            if other.address != host.address:
                for sender, receiver in itertools.permutations((host, other)):
                    self.drop(sender, receiver)

    def restore(self):
        """Undoes every `drop` and `cut`."""
        for host in self._hosts:
            host.execute("nft", "flush set ip faults unheard")

    def hide(self, host, folder):
        """Makes the folder an empty one, on this host alone."""
        host.execute("mount", "-t", "tmpfs", "tmpfs", folder)

    def close(self):
        for space in self._spaces:
            space.close()
