"""Prometheus's own checker of metrics."""

import functools
import subprocess
import tempfile

from support.guest import CACHE, unpack_package


@functools.cache
def program():
    """Debian's package is only unpacked, as installing it would start a server."""
    path = CACHE / "promtool"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            (unpack_package("prometheus", scratch) / "usr/bin/promtool").rename(path)
    return path


def complaints(text):
    done = subprocess.run(
        [program(), "check", "metrics"], input=text, capture_output=True, text=True, check=False
    )
    return done.returncode, done.stdout + done.stderr
