"""lttng-analyses-record, with mocks of LTTng's programs and of sudo as the whole PATH."""

import signal
import subprocess
import time

import pytest

from support.lttng import environment, lttng
from support.run import BINARY, TIMEOUT_S

OFFERED = [
    "sched_switch",
    "sched_waking",
    "sched_wakeup_new",
    "sched_migrate_task",
    "net_if_receive_skb",
    "irq_softirq_raise",
    "kmem_mm_page_alloc",
    "block_rq_complete",
    "lttng_statedump_file_descriptor",
]
MOCKS = {
    "lttng": """
echo "$*" >>"$MOCK/calls"
[ "$1" = "$FAILS" ] && { echo "Error: refused" >&2; exit 1; }
case $1 in
list)
    [ -e "$MOCK/daemon" ] || exit 1
    for event in $OFFERED kvm_entry; do echo "      $event (loglevel: TRACE_EMERG (0))"; done ;;
create) echo "Session $2 created."; echo "Traces will be output to /traces/my $2" ;;
esac
""",
    "lttng-sessiond": '[ "$FAILS" != daemon ] && : >"$MOCK/daemon"',
    "sudo": 'exec "$@"',
}


class Mock:
    def __init__(self, folder):
        self.folder = folder
        self.env = {"PATH": str(folder), "MOCK": str(folder), "OFFERED": " ".join(OFFERED)}
        for name, script in MOCKS.items():
            (folder / name).write_text(f"#!/bin/sh\n{script}\n")
            (folder / name).chmod(0o755)

    def calls(self):
        return [line.split() for line in (self.folder / "calls").read_text().splitlines()]

    def verbs(self):
        return [call[0] for call in self.calls() if call[0] != "list"]

    def record_until(self, number):
        with subprocess.Popen(
            ["lttng-analyses-record"],
            executable=BINARY,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            env=environment(self.env),
        ) as recorder:
            while recorder.stdout.read(1) not in (".", ""):
                pass
            recorder.send_signal(number)
            try:
                output, _ = recorder.communicate(timeout=TIMEOUT_S)
            finally:
                recorder.kill()
        return recorder.returncode, output


@pytest.fixture
def mock(tmp_path):
    return Mock(tmp_path)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_records_until_a_signal(number, mock):
    status, output = mock.record_until(number)
    assert status == 0
    steps = ["create", "enable-channel", "enable-event", "enable-event", "start", "stop", "destroy"]
    assert mock.verbs() == steps
    create, channel, tracepoints, syscalls, *_ = calls = [c for c in mock.calls() if c[0] != "list"]
    session = create[1]
    assert session.startswith("lttng-analysis-")
    assert all(session in call for call in calls)
    assert channel[-3:] == ["--subbuf-size", "8M", "chan1"]
    assert tracepoints[-1].split(",") == OFFERED
    assert syscalls[-2:] == ["--syscall", "--all"]
    assert output.endswith(f" on /traces/my {session}\n")


def test_a_running_daemon_is_left_alone(mock):
    (mock.folder / "daemon").touch()
    mock.env["FAILS"] = "daemon"
    assert mock.record_until(signal.SIGINT)[0] == 0


def test_a_killed_recorder_leaves_no_session(mock):
    mock.record_until(signal.SIGKILL)
    deadline = time.monotonic() + TIMEOUT_S
    while mock.verbs()[-1] != "destroy":
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize(
    ("failing", "status", "last"),
    [("daemon", 1, []), ("create", 2, ["create"]), ("start", 2, ["start", "destroy"])],
)
def test_failures(failing, status, last, mock):
    done = lttng("analyses-record", env=mock.env | {"FAILS": failing}, status=status)
    assert ("refused" if last else "lttng-sessiond did not start") in done.stderr
    assert mock.verbs()[-2:] == last
