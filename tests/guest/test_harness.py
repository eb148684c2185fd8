"""The guest itself: what the other tests here rely on."""

import pytest

from support.guest import KERNEL_PACKAGES, Guest


@pytest.mark.parametrize("kernel", KERNEL_PACKAGES)
def test_guest_has_its_kernel_and_files_but_no_network(kernel, tmp_path):
    guest = Guest(tmp_path, kernel, command_line="colour=green")
    guest.add_file("/etc/greeting", "hello")
    out = guest.run(
        "cp /etc/greeting /proc/cmdline /proc/mounts /out; uname -r >/out/release;"
        "ls /sys/class/net >/out/interfaces"
    )
    assert (out / "release").read_text().startswith(kernel + ".")
    assert (out / "greeting").read_text() == "hello"
    assert "colour=green" in (out / "cmdline").read_text()
    assert "/dev/vda /scratch ext4" in (out / "mounts").read_text()
    assert (out / "interfaces").read_text() == "lo\n"
