#!/bin/sh
# Unpacks the libraries of build-packages.txt for another processor. It installs nothing.
# usage: make-sysroot.sh ARCHITECTURE FOLDER
set -eu
architecture=$1
root=$(realpath --canonicalize-missing "$2")
state=$root.apt
rm -rf "$root" "$state"
mkdir -p "$root" "$state/lists/partial" "$state/archives/partial"
touch "$state/status"

foreign() {
  apt-get -qq -o APT::Architecture="$architecture" -o APT::Architectures="$architecture" \
    -o Dir::State::Lists="$state/lists" -o Dir::State::Status="$state/status" \
    -o Dir::Cache="$state" -o Debug::NoLocking=true -o APT::Sandbox::User="$(id -un)" "$@"
}
foreign update
# shellcheck disable=SC2046
foreign install --download-only --no-install-recommends libstdc++-12-dev \
  $(grep -e '-dev$' "$(dirname "$0")/build-packages.txt")
find "$state/archives" -name '*.deb' -print0 | xargs -0 -P "$(nproc)" -I DEB dpkg-deb --extract DEB "$root"
# An absolute link would lead to this machine's own library.
find "$root" -type l -lname '/*' | while read -r link; do
  ln -sfn "$root$(readlink "$link")" "$link"
done
rm -rf "$state"
touch "$root/complete"
