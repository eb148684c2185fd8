"""examples/fleet.sh, against two SSH servers that the test starts on loopback.

Their keys and settings, and the client's, are all in the test's folder.
"""

import os
import pwd
import shlex
import socket
import subprocess
import time
from pathlib import Path

import pytest

from support.run import BINARY, ROOT, TIMEOUT_S, rows_by
from support.service import MS, traced

# Stands between the server and each command. It logs jobs, and drops as many as `failures` says.
GATE = """#!/bin/sh
cd {home} && export HOME={home} TMPDIR={home}/tmp PATH={tools}:/usr/bin:/bin || exit
echo >> connections
if [ "$(wc -l < connections)" -le "$(cat failures)" ]; then exit 255; fi
exec /bin/sh -c "$SSH_ORIGINAL_COMMAND"
"""

SERVER = """ListenAddress 127.0.0.1:{port}
HostKey {folder}/host_key
AuthorizedKeysFile {folder}/user_key.pub
AuthenticationMethods publickey
PidFile none
StrictModes no
UsePAM no
PermitUserRC no
DisableForwarding yes
ForceCommand {home}/gate
"""

CLIENT = """Host {name}
  HostName 127.0.0.1
  Port {port}
  User {user}
  HostKeyAlias fleet
  IdentityFile {folder}/user_key
  IdentitiesOnly yes
  IdentityAgent none
  UserKnownHostsFile {folder}/known_hosts
  GlobalKnownHostsFile /dev/null
  StrictHostKeyChecking yes
  BatchMode yes
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Fleet:
    def __init__(self, folder):
        self.folder, self.servers = folder, []
        self.tools = folder / "bin"
        self.tools.mkdir()
        (self.tools / "kblame").symlink_to(BINARY)
        for key in ("host_key", "user_key"):
            command = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key]
            subprocess.run(command, check=True)
        (folder / "known_hosts").write_text("fleet " + (folder / "host_key.pub").read_text())
        if os.geteuid() == 0:
            # Root's sshd insists on this empty folder, which its service would have made.
            Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)

    def start(self, name, failures=0, **load):
        home, port = self.folder / name, free_port()
        (home / "tmp").mkdir(parents=True)
        traced("perf", home, **load).rename(home / "today's trace")
        places = {"folder": self.folder, "home": home, "tools": self.tools, "port": port}
        (home / "failures").write_text(str(failures))
        (home / "gate").write_text(GATE.format(**places))
        (home / "gate").chmod(0o755)
        (home / "sshd_config").write_text(SERVER.format(**places))
        with (self.folder / "ssh_config").open("a") as config:
            config.write(CLIENT.format(name=name, user=pwd.getpwuid(os.getuid()).pw_name, **places))
        with (self.folder / "hosts").open("a") as hosts:
            hosts.write(name + "\n")

        log = home / "sshd.log"
        log.touch()
        server = subprocess.Popen(["/usr/sbin/sshd", "-D", "-f", home / "sshd_config", "-E", log])
        self.servers.append(server)
        deadline = time.monotonic() + TIMEOUT_S
        while "Server listening" not in log.read_text():
            assert server.poll() is None, log.read_text()
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def stop(self):
        for server in self.servers:
            server.terminate()
            server.wait()

    def connections(self, name):
        return len((self.folder / name / "connections").read_text())

    def run_recipe(self):
        environment = {
            "HOME": str(self.folder),
            "PATH": f"{self.tools}:/usr/bin:/bin",
            "PARALLEL_SSH": f"ssh -F {shlex.quote(str(self.folder / 'ssh_config'))}",
        }
        recording = 'echo recording; cp "today\'s trace" "it\'s here"'
        return subprocess.run(
            [ROOT / "examples/fleet.sh", "hosts", "results", "it's here", recording],
            cwd=self.folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_S,
            check=False,
        )


@pytest.fixture
def fleet(tmp_path):
    fleet = Fleet(tmp_path)
    yield fleet
    fleet.stop()


def test_a_host_that_fails_is_tried_again_and_counted_once(fleet, tmp_path):
    fleet.start("calm")
    fleet.start("flaky", failures=2, hog_ns=4 * MS)
    done = fleet.run_recipe()
    assert done.returncode == 0, done.stderr
    assert (fleet.connections("calm"), fleet.connections("flaky")) == (1, 3)
    assert done.stdout.splitlines()[2].split()[:4] == ["flaky", "busy_share", "90.0%", "50.0%"]

    results = sorted((tmp_path / "results").glob("*.kblame"))
    assert [path.name for path in results] == ["calm.kblame", "flaky.kblame"]
    threads = rows_by("comm", "cpu_threads", "merge", *results)
    assert {comm: row["cpu_ns"] // MS for comm, row in threads.items()} == {
        "db": 600,
        "web": 400,
        "hog": 400,
    }
    assert not list(tmp_path.glob("[!.]*/tmp/*"))


def test_a_host_that_keeps_failing_is_named_and_the_others_are_merged(fleet, tmp_path):
    fleet.start("calm")
    fleet.start("dead", failures=99)
    done = fleet.run_recipe()
    assert done.returncode == 1
    assert "no result from dead" in done.stderr
    assert fleet.connections("dead") == 3
    assert [path.name for path in (tmp_path / "results").glob("*.kblame")] == ["calm.kblame"]
    assert "CPU time by task" in done.stdout
    assert fleet.run_recipe().returncode == 1, "old results must not be taken for new ones"
    assert fleet.connections("calm") == 1
