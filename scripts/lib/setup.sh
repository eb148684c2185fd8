# shellcheck shell=bash
# Installs packages and builds. Sourced, with the top of the repository as the working directory.

# Meson uses ccache if it finds it. Without the folder in its keys, all checkouts share one cache.
export CCACHE_NOHASHDIR=true
BUILD_TOOLS=(gcc ccache meson ninja-build pkg-config scdoc)
BUILD_LIBRARIES=(
	libc6-dev libzstd-dev zlib1g-dev libarchive-dev libjson-c-dev libelf-dev libdw-dev
	libxxhash-dev libutf8proc-dev libcmocka-dev libmnl-dev libsqlite3-dev libcairo2-dev
	libmicrohttpd-dev libiberty-dev libncurses-dev
)
# shellcheck disable=SC2034 # For the scripts that source this one.
BUILD_PACKAGES=("${BUILD_TOOLS[@]}" "${BUILD_LIBRARIES[@]}" fonts-dejavu-core)

# babeltrace2 and perf are the independent readers that the tests compare with.
TEST_PACKAGES=(python3-pytest{,-xdist} protobuf-compiler python3-bt2 babeltrace2 linux-perf trace-cmd)
# A terminal for `top`, and a strict reader of OpenMetrics.
TEST_PACKAGES+=(tmux ncurses-base python3-prometheus-client)
# The original of the lttng-* commands.
TEST_PACKAGES+=(python3-lttnganalyses)

# Installs those of the named Debian packages that are missing.
install_packages() {
	if ! command -v dpkg-query >/dev/null; then
		echo "This is not Debian; assuming that the equivalents of these are installed: $*" >&2
		return
	fi
	local package missing=() as_root=()
	for package; do
		[[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] ||
			missing+=("$package")
	done
	((${#missing[@]})) || return 0
	((EUID == 0)) || as_root=(sudo)
	echo "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}" >&2
	# Scripts that run side by side take turns.
	as_root=(flock --close "${BASH_SOURCE[0]}" "${as_root[@]}")
	# One unreachable source need not stop the installation.
	"${as_root[@]}" apt-get update -qq >&2 || true
	"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
		apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# configure FOLDER [MESON OPTION...]
configure() {
	[[ -f $1/build.ninja ]] || meson setup "$@"
}

# build FOLDER [MESON OPTION...]
build() {
	configure "$@" && ninja -C "$1" -j "$(nproc)"
}
