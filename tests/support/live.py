"""A guest for `top` and `watch`, with tests/guest/programs/stalls.c."""

import subprocess

from support.guest import Guest
from support.recording import SHELL_FUNCTIONS
from support.run import BINARY, ROOT

# `watch NAME OPTION...` starts one in the background, as $!, and waits until it is watching;
# `stop NAME PID` ends it.
# `within CGROUP COMMAND...` runs a command there. `slow_disk NS` makes /dev/nullb0 take that long.
LIVE_FUNCTIONS = """
watch() {
    name=$1; shift
    kblame watch "$@" 2>/out/$name.log &
    await grep -q watching /out/$name.log
}
stop() { kill $2; finish $1 $2; }
within() { sh -c 'echo $$ >/sys/fs/cgroup/$0/cgroup.procs; exec "$@"' "$@"; }
slow_disk() {
    rmmod null_blk
    insmod /modules/*-null_blk.ko irqmode=2 completion_nsec=$1
}
mount -t cgroup2 none /sys/fs/cgroup
echo '+cpu +memory +io' >/sys/fs/cgroup/cgroup.subtree_control
"""


class LiveGuest(Guest):
    MORE_MODULES = ("null_blk",)

    def __init__(self, folder, kernel="6.1", cpus=1, instruction_shift=3, **options):
        """An instruction takes 2**instruction_shift ns on any host. None is real time."""
        super().__init__(folder, kernel, cpus, **options)
        if instruction_shift is not None:
            self.qemu_options = {"-icount": f"shift={instruction_shift},sleep=off"}
        stalls, source = self.folder / "stalls", ROOT / "tests/guest/programs/stalls.c"
        subprocess.run(["cc", "-O1", "-D_GNU_SOURCE", "-static", "-o", stalls, source], check=True)
        self.add_program(stalls)
        self.add_program(BINARY, "/usr/bin/kblame")

    def run(self, script):
        return super().run(SHELL_FUNCTIONS + LIVE_FUNCTIONS + script)
