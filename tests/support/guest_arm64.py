"""The guest of guest.py on Debian's arm64 kernel, with what `scripts/cross-build arm64` built."""

import re
import shutil
import tempfile
from pathlib import Path

from support.guest import CACHE, Guest, output_of, take_kernel
from support.run import ROOT

BUILD = ROOT / "build-arm64"
LIBRARIES = ["lib/aarch64-linux-gnu", "usr/lib/aarch64-linux-gnu"]


class Arm64Guest(Guest):
    QEMU = "qemu-system-aarch64"

    def __init__(self, folder):
        super().__init__(folder, command_line="console=ttyAMA0")
        self.qemu_options = {"-machine": "virt", "-cpu": "cortex-a57"}

    def find_kernel(self, version):
        folder = CACHE / "arm64"
        if not folder.exists():
            CACHE.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
                tree, result = Path(scratch, "tree"), Path(scratch, "result")
                unpack = '. scripts/lib/debian.sh; make_sysroot "$0" arm64 "$@"'
                output_of(
                    "bash", "-c", unpack, tree, "linux-image-cloud-arm64", "busybox", cwd=ROOT
                )
                take_kernel(tree, result, Path.read_bytes)
                shutil.copy(tree / "bin/busybox", result)
                result.rename(folder)
        return folder

    def add_program(self, program, path=None):
        source = program if isinstance(program, Path) else self.kernel / program
        self.add_file(path or f"/usr/bin/{source.name}", source.read_bytes(), 0o755)
        headers = output_of("readelf", "-d", source).decode()
        for name in re.findall(r"Shared library: \[(.*)\]", headers):
            if f"/lib/{name}" not in self.entries:
                places = (BUILD / "sysroot" / folder / name for folder in LIBRARIES)
                self.add_program(next(filter(Path.exists, places)), f"/lib/{name}")
