# SPDX-License-Identifier: GPL-2.0-only
# For the Kbuild file of a module that uses wsx: "include wsx/kbuild.mk".

wsx-headers := $(dir $(abspath $(lastword $(MAKEFILE_LIST))))kernel
WSX_SYMVERS ?= $(firstword $(wildcard /lib/modules/$(KERNELRELEASE)/updates/wsx/Module.symvers \
	/var/lib/dkms/wsx/kernel-$(KERNELRELEASE)-*/module/Module.symvers))

ifeq ($(WSX_SYMVERS)$(filter __clean,$(MAKECMDGOALS) $(.DEFAULT_GOAL)),)
$(error wsx is not installed for Linux $(KERNELRELEASE))
endif

ccflags-y += -I$(wsx-headers)
KBUILD_EXTRA_SYMBOLS += $(WSX_SYMVERS)
