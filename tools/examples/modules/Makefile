# SPDX-License-Identifier: GPL-2.0-only
# How a third party builds: WSX is a tree in which wsx.ko has been built for KDIR.
KDIR ?= /lib/modules/$(shell uname -r)/build
WSX ?= $(abspath ../../..)

modules clean:
	$(MAKE) -C $(KDIR) M=$(CURDIR) WSX=$(WSX) KBUILD_EXTRA_SYMBOLS=$(WSX)/Module.symvers $@
