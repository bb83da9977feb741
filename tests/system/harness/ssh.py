"""A laptop, and a login node that it can reach by ssh and in no other way.

Each is a host of a private Network, with its own /etc and home, and sees none of the other's files.
The real sshd runs there with keys made for the test, and forbids every kind of forwarding.
"""

from .build import BUILD
from .namespaces import IS_ROOT, unpack
from .waiting import require, wait_for

PASSWORD = "open sesame"
PASSWORD_HASH = "$5$halter$7L49b9IhzWxJZl9k2MEkBg4Jh.5j86Pfk/2tY85EFUD"

ONLY_SSH = """
table ip wall {
    chain input { type filter hook input priority 0; iifname eth0 tcp dport != 22 drop; }
}
"""


class Outpost:
    """`laptop` and `login` are Farms in which no farm is named. The laptop's ssh knows the login
    node as "cluster", with a key, and as "guarded", with PASSWORD."""

    def __init__(self, farm, network):
        require(IS_ROOT, "root, to run sshd")
        self._unpacked = unpack("ssh-server")
        self.laptop = self._host(farm, network, "laptop")
        self.login = self._host(farm, network, "login")
        self.homes = {name: farm.root / name / "home" for name in ("laptop", "login")}
        own, far = self.homes["laptop"], self.homes["login"]
        for key in (own / ".ssh/key", far / ".ssh/host"):
            farm.execute("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
        (far / ".ssh/authorized_keys").write_text((own / ".ssh/key.pub").read_text())
        (own / ".ssh/known_hosts").write_text(
            f"{self.login.address} {(far / '.ssh/host.pub').read_text()}")
        (own / ".ssh/config").write_text(
            f"Host cluster guarded\n HostName {self.login.address}\n RequestTTY force\n"
            " KexAlgorithms curve25519-sha256\n"
            "Host cluster\n IdentityFile ~/.ssh/key\n")
        self.profile = far / ".bash_profile"
        exports = [f"export {name}='{value}'\n" for name, value in self.login.env.items() if value]
        self.profile.write_text("".join(["echo Welcome to the cluster\n", *exports]))
        self._settings = far / ".ssh/sshd_config"
        self._settings.write_text(
            f"HostKey {far}/.ssh/host\nPermitRootLogin yes\nStrictModes no\nUsePAM no\n"
            "DisableForwarding yes\nPidFile none\nKbdInteractiveAuthentication no\n")
        network.hide(self.laptop, farm.root / "login")
        network.hide(self.login, farm.root / "laptop")
        self.login.execute("nft", "-f", "-", input=ONLY_SSH)

    @staticmethod
    def _host(farm, network, name):
        base = farm.root / name
        home = base / "home"
        for folder in (home / ".ssh", base / "etc"):
            folder.mkdir(parents=True)
        (base / "etc/passwd").write_text(f"root:x:0:0::{home}:/bin/bash\n"
                                         "sshd:x:100:65534::/run/sshd:/usr/sbin/nologin\n")
        (base / "etc/shadow").write_text(f"root:{PASSWORD_HASH}:19000:0:99999:7:::\n")
        (base / "etc/profile").write_text("")
        host = network.host(name).with_env(HALTER_DIR=None, XDG_STATE_HOME=None, HOME=str(home),
                                           PATH=f"{BUILD}/bin:/usr/bin:/bin:/usr/sbin")
        host.cwd = home
        host.shell(f"mount -t overlay -o lowerdir={base}/etc:/etc etc /etc &&"
                   " mount -t tmpfs run /run && mkdir -m 755 /run/sshd")
        return host

    def start(self):
        libraries = ":".join(str(path) for path in self._unpacked.glob("lib/*-linux-*"))
        self.sshd = self.login.spawn(f"{self._unpacked}/sbin/sshd", "-Def", self._settings,
                                     env={"LD_LIBRARY_PATH": libraries})
        wait_for(lambda: "Server listening" in self.sshd.err, "sshd to listen")

    def close(self):
        self.login.halter("down", status=None)
        self.sshd.kill()

    def logins(self):
        return self.sshd.err.count("Accepted ")
