kblame-init(8)

# NAME

kblame-init - start recording a boot, then run the real init

# SYNOPSIS

On the kernel's command line:

*init=*/usr/sbin/kblame-init [*delayacct*] [*initcall\_debug*] [*kblame.*_NAME_=_VALUE_...]

*rdinit=*/usr/sbin/kblame-init ...

# DESCRIPTION

Runs *kblame-collector boot*, waits until it samples, and becomes the real init, with the same
arguments and environment. It does so whatever fails: if the collector is missing, crashes or is
not ready in five seconds, the boot goes on. It is linked statically where the build can.

Nothing need be mounted or writable. The archive is _/var/log/bootchart.tgz_; see
*kblame-collector*(8) for the *kblame.* options and for when the recording stops.

With *rdinit=*, the initramfs is recorded too. It must hold *kblame-init*, *kblame-collector* and
the latter's libraries: libc, libmnl, libutf8proc and zlib. The collector is looked for beside
*kblame-init*, then where it was installed.

*delayacct* gives the waits for I/O, and *initcall\_debug* the kernel's initcalls. On a large
machine add *log\_buf\_len=4M*, so that they all fit in the kernel's log.

# THE REAL INIT

The first of these that runs and is not *kblame-init* itself:

. The path in the kernel option *kblame\_init=*, or in *bootchart\_init=*.
. In an initramfs, _/init_ or _/linuxrc_.
. _/sbin/init_, _/etc/init_, _/bin/init_, _/lib/systemd/systemd_, _/bin/sh_.

# EXIT STATUS

When it is not process 1, it prints its usage and exits with 2.

# SEE ALSO

*kblame-boot*(1), *kblame-collector*(8), *kblame-sample*(1)
