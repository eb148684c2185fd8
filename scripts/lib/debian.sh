# shellcheck shell=bash
# Debian systems in folders of their own, from the mirror that this machine's apt uses. Sourced.

debian_release() {
	sed -n 's/^VERSION_CODENAME=//p' /etc/os-release
}

# The "deb ..." lines for this release, its updates and its security fixes, in that order.
# shellcheck disable=SC2016 # apt expands these.
debian_sources() {
	local release
	release=$(debian_release)
	apt-get indextargets --format 'deb $(REPO_URI) $(CODENAME) main' \
		'Origin: Debian' 'Component: main' 'Identifier: Packages' |
		grep -E " $release(-updates|-security)? main$" | LC_ALL=C sort -u -k 3,3 ||
		{ echo "apt knows no mirror of Debian $release; run apt-get update" >&2 && false; }
}

# make_sysroot FOLDER ARCHITECTURE PACKAGE...: unpacks the packages and what they depend on.
# The machine's own dpkg and apt learn nothing of the other architecture.
make_sysroot() {
	local root=$1 architecture=$2 state=$1.apt package link
	[[ ! -d $root ]] || return 0
	mkdir -p "$state"/{lists/partial,archives/partial,root} && : >"$state/status" || return
	debian_sources >"$state/sources.list" || return
	local apt=(
		apt-get -qq -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
		-o "Dir::State=$state" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state"
		-o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=-
		-o "APT::Sandbox::User=$(id -un)" -o Acquire::Retries=3 -o Acquire::Languages=none
	)
	"${apt[@]}" update || return
	"${apt[@]}" install -y --download-only --no-install-recommends "${@:3}" || return
	for package in "$state"/archives/*.deb; do
		dpkg-deb -x "$package" "$state/root" || return
	done
	# Absolute links would lead out, to this machine's libraries.
	while IFS= read -r link; do
		ln -sfnr "$state/root$(readlink "$link")" "$link" || return
	done < <(find "$state/root" -type l -lname '/*')
	mv "$state/root" "$root" && rm -rf "$state"
}
