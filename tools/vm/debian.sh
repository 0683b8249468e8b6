# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash

# Prints this machine's release name if it is Debian 12 or 13; fails otherwise.
debian_release()
{
	sed -n 's/^VERSION_CODENAME=//p' /etc/os-release | grep -xE 'bookworm|trixie'
}
