"""Recording on a system that has not mounted tracefs."""

import pytest

from support.recording import bytes_by_file, outcome, run_in_guest

SCRIPT = r"""
umount /sys/kernel/tracing
record="kblame record --no-summary --for io"
as_user="/usr/bin/setpriv --reuid 1000 --regid 1000 --clear-groups"
probes() { unshare -m sh -c 'mount -t tracefs tracefs /run; cat /run/kprobe_events'; }
has_no_probes() { ! probes | grep -q kblame; }

state='cat /proc/self/mountinfo; readlink /proc/self/ns/mnt; ls /proc/$$/fd; echo 1234 >written'
sh -c "$state" >/out/before
try plain $record -o /out/plain.data -- sh -c "$state"
sh -c "$state" >/out/after
try contained unshare -fp --mount-proc $record -o /out/contained.data -- sh -c 'echo 1234 >written'

$record -o killed & await test -e killed
probes >/out/probes_of_killed
kill -KILL $!; await has_no_probes

try unprivileged $as_user $record -o /tmp/mine -- true
grep -o "'sudo [^']*'" /out/unprivileged.err | sed "s/^'sudo //; s/'$//" | sh -e
try capable $as_user $record -o /tmp/mine -- true
"""


@pytest.fixture(scope="module", params=["6.1", "6.12"])
def out(request, tmp_path_factory):
    return run_in_guest(tmp_path_factory.mktemp("guest"), SCRIPT, kernel=request.param)


@pytest.mark.parametrize("name", ["plain", "contained"])
def test_files_have_their_names(out, name):
    assert outcome(out, name)[0] == 0
    moved = bytes_by_file(out / f"{name}.data")
    assert [size for key, size in moved.items() if key[1:] == ("/scratch/written", "write")] == [5]


def test_nobody_else_sees_the_mount(out):
    before = (out / "before").read_text()
    assert "tracefs" not in before
    assert before == (out / "plain.out").read_text() == (out / "after").read_text()


def test_janitor_has_the_mount_too(out):
    """The script goes on only once these are gone."""
    assert "kblame_" in (out / "probes_of_killed").read_text()


def test_remedy_for_other_users_mounts_it(out):
    assert outcome(out, "unprivileged")[0] == 1
    assert outcome(out, "capable")[0] == 0
