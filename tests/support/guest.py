"""Boots one of Debian's kernels in QEMU, runs a shell script as root, and brings files back.

    guest = Guest(tmp_path)
    guest.add_program(BINARY, "/usr/bin/kblame")
    out = guest.run("kblame --version >/out/version")

The guest is emulated in software and has no network device. Its root is an initramfs with BusyBox
and whatever the test adds. The script starts in /scratch, an empty ext4 disk; what it leaves in
/out, which is in memory, comes back.

`command_line` is added to the kernel's. With rdinit=PROGRAM there, PROGRAM has to run /init.
"""

import fcntl
import functools
import lzma
import os
import re
import shutil
import stat
import subprocess
import tempfile
from pathlib import Path, PurePosixPath

from support.run import ROOT

CACHE = Path(os.environ.get("KBLAME_GUEST_CACHE", ROOT / "build-guest"))
KERNEL_PACKAGES = {"6.1": "linux-image-amd64", "6.12": "linux-image-6.12-amd64"}
MODULES = ["virtio_pci", "virtio_blk", "crc32c_generic", "ext4"]
# Without address randomization QEMU can reuse translated code across execs.
COMMAND_LINE = (
    "console=ttyS0 quiet panic=-1 mitigations=off tsc=reliable no_timer_check norandmaps "
    "cryptomgr.notests init_on_alloc=0 transparent_hugepage=madvise schedstats=enable"
)
# Only there to turn a hang into a failure.
TIMEOUT_S = 1800

INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
export PATH=/usr/bin:/bin
grep -qs ' /proc ' /proc/mounts || mount -t proc proc /proc
grep -qs ' /sys ' /proc/mounts || mount -t sysfs sysfs /sys
grep -qs ' /dev ' /proc/mounts || mount -t devtmpfs devtmpfs /dev
[ -d /sys/kernel/tracing/events ] || mount -t tracefs tracefs /sys/kernel/tracing
for module in /modules/*; do insmod "$module"; done
ip link set lo up
mount -t ext4 /dev/vda /scratch
mount -t tmpfs -o size=75% tmpfs /out
(cd /scratch && sh -e /script </dev/null >/out/log 2>&1)
echo $? >/out/status
tar -c -C /out . | dd of=/dev/vdb bs=1M iflag=fullblock conv=fsync status=none
reboot -f
"""


def output_of(*command, **options):
    return subprocess.run(command, stdout=subprocess.PIPE, check=True, **options).stdout


def unpack_vmlinux(image):
    """QEMU boots the plain ELF file seconds sooner than the kernel unpacks itself."""
    packed = image.read_bytes()
    setup_bytes = (packed[0x1F1] + 1) * 512
    offset, size = (int.from_bytes(packed[at : at + 4], "little") for at in (0x248, 0x24C))
    payload = packed[setup_bytes + offset :][: size - 4]
    if payload.startswith(b"\xfd7zXZ"):
        return lzma.LZMADecompressor().decompress(payload)
    return output_of("zstd", "-d", input=payload)


def take_kernel(tree, result, unpack, more_modules=()):
    image = next(tree.glob("boot/vmlinuz-*"))
    release = image.name.removeprefix("vmlinuz-")
    base = tree if (tree / "lib/modules").exists() else tree / "usr"
    output_of("/sbin/depmod", "-b", base, release)
    modprobe = ["/sbin/modprobe", "-d", base, "-S", release, "--show-depends", "-a"]
    listing = output_of(*modprobe, *MODULES, *more_modules).decode()
    (result / "modules").mkdir(parents=True)
    for order, path in enumerate(dict.fromkeys(re.findall(r"insmod (\S+)", listing))):
        module = Path(path).read_bytes()
        plain = lzma.decompress(module) if path.endswith(".xz") else module
        (result / f"modules/{order:02}-{Path(path).name.split('.')[0]}.ko").write_bytes(plain)
    (result / "vmlinux").write_bytes(unpack(image))


def unpack_package(package, scratch):
    tree = Path(scratch, "tree")
    output_of("apt-get", "download", "-qq", package, cwd=scratch)
    output_of("dpkg-deb", "-x", next(Path(scratch).glob("*.deb")), tree)
    return tree


def download_kernel(package, into, more_modules):
    """Takes the kernel and its disk drivers out of the package, which is not installed."""
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        result = Path(scratch, "result")
        take_kernel(unpack_package(package, scratch), result, unpack_vmlinux, more_modules)
        result.rename(into)


@functools.cache
def kernel_folder(version, *more_modules):
    depends = output_of("apt-cache", "depends", KERNEL_PACKAGES[version]).decode()
    package = re.search(r"Depends: (linux-image-\S+)", depends)[1]
    folder = CACHE / "+".join([package, *more_modules])
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            download_kernel(package, folder, more_modules)
    return folder


def cpio_entry(number, name, mode, content):
    """The kernel unpacks only cpio's "newc" format."""
    name = name.lstrip("/").encode() + b"\0"
    fields = [number, mode, 0, 0, 1, 0, len(content), 0, 0, 0, 0, len(name), 0]
    head = b"070701" + b"".join(b"%08x" % field for field in fields) + name
    return head + bytes(-len(head) % 4) + content + bytes(-len(content) % 4)


class Guest:
    QEMU = "qemu-system-x86_64"
    MORE_MODULES = ()

    def __init__(self, folder, kernel="6.1", cpus=2, memory_mib=1024, command_line=""):
        self.folder = Path(folder)
        self.kernel = self.find_kernel(kernel)
        self.cpus, self.memory_mib, self.command_line = cpus, memory_mib, command_line
        self.qemu_options = {}
        self.disk_options = ""
        self.entries = {}
        for name in "/proc", "/sys", "/dev", "/run", "/out", "/scratch":
            self.add_folder(name)
        self.add_folder("/tmp", 0o1777)
        self.add_program("busybox", "/bin/busybox")
        self.add_file("/init", INIT, 0o755)
        self.add_file("/etc/passwd", "root:x:0:0::/:/bin/sh\nuser:x:1000:1000::/tmp:/bin/sh\n")
        self.add_file("/etc/group", "root:x:0:\nuser:x:1000:\n")
        for module in (self.kernel / "modules").iterdir():
            self.add_file(f"/modules/{module.name}", module.read_bytes())

    def find_kernel(self, version):
        return kernel_folder(version, *self.MORE_MODULES)

    def add_folder(self, path, mode=0o755):
        for folder in [*reversed(PurePosixPath(path).parents)][1:]:
            self.entries.setdefault(str(folder), (stat.S_IFDIR | 0o755, b""))
        self.entries.setdefault(str(path), (stat.S_IFDIR | mode, b""))

    def add_file(self, path, content, mode=0o644):
        if (parent := str(PurePosixPath(path).parent)) != "/":
            self.add_folder(parent)
        content = content.encode() if isinstance(content, str) else content
        self.entries[path] = stat.S_IFREG | mode, content

    def add_program(self, program, path=None):
        """Copies a program of this machine, by default to /usr/bin, with its libraries."""
        source = program if isinstance(program, Path) else Path(shutil.which(program))
        self.add_file(path or f"/usr/bin/{source.name}", source.read_bytes(), 0o755)
        libraries = subprocess.run(["ldd", source], capture_output=True, text=True, check=False)
        for library in re.findall(r"(/\S+) \(0x", libraries.stdout):
            self.add_file(library, Path(library).read_bytes(), 0o755)

    def add_library(self, name):
        """Copies a library that a program loads only when it needs it, which ldd cannot see."""
        known = output_of("/sbin/ldconfig", "-p").decode()
        path = re.search(rf"\s{re.escape(name)} \(.*x86-64.*=> (\S+)", known)[1]
        self.add_program(Path(path), path)

    def write_disks(self):
        entries = [*self.entries.items(), ("TRAILER!!!", (0, b""))]
        with open(self.folder / "initramfs", "wb") as archive:
            for number, (name, (mode, content)) in enumerate(entries, 1):
                archive.write(cpio_entry(number, name, mode, content))
        for disk, size_mib in ("scratch.img", 256), ("out.tar", self.memory_mib):
            with open(self.folder / disk, "wb") as image:
                image.truncate(size_mib << 20)
        eager = "lazy_itable_init=0,lazy_journal_init=0"
        output_of("/sbin/mkfs.ext4", "-q", "-b", "4096", "-E", eager, self.folder / "scratch.img")

    def boot(self):
        options = {
            # With a thread for each CPU, QEMU 7.2 can keep running a breakpoint that the kernel
            # had in its code for a moment while enabling an event, and the kernel then crashes.
            "-accel": "tcg,thread=single",
            "-cpu": "Nehalem",
            "-smp": str(self.cpus),
            "-m": f"{self.memory_mib}M",
            "-nic": "none",
            "-display": "none",
            "-serial": "file:console.log",
            "-kernel": str(self.kernel.resolve() / "vmlinux"),
            "-initrd": "initramfs",
            "-append": f"{COMMAND_LINE} {self.command_line}",
        } | self.qemu_options
        command = [self.QEMU, "-nodefaults", "-no-reboot"]
        command += [word for option in options.items() for word in option]
        for disk in "scratch.img", "out.tar":
            drive = f"file={disk},format=raw,if=virtio,cache=unsafe{self.disk_options}"
            command += ["-drive", drive]
        output_of(*command, cwd=self.folder, timeout=TIMEOUT_S)

    def run(self, script):
        """Returns the guest's /out. The script runs under `sh -e` and must succeed."""
        out = self.folder / "out"
        out.mkdir(parents=True)
        self.add_file("/script", script)
        self.write_disks()
        self.boot()
        # A clock that counts instructions can run ahead of ours.
        unpack = "tar", "-x", "--no-same-owner", "--warning=no-timestamp"
        output_of(*unpack, "-f", self.folder / "out.tar", "-C", out)
        for name in "initramfs", "scratch.img", "out.tar":
            (self.folder / name).unlink()
        assert (out / "status").exists(), (self.folder / "console.log").read_text(errors="replace")
        assert (out / "status").read_text() == "0\n", (out / "log").read_text(errors="replace")
        return out
