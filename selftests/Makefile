# SPDX-License-Identifier: GPL-2.0-only
#
#   sudo make -C selftests run_tests
#
# The tests of /dev/wsx, for a machine that has wsx and wsx_codecs loaded.
# KSELFTEST is tools/testing/selftests in a kernel's source; by default Debian's is fetched.

TOP := $(abspath ..)
ifndef KSELFTEST
KSELFTEST := $(shell $(TOP)/tools/vm/kernel source)/tools/testing/selftests
endif
ifeq ($(wildcard $(KSELFTEST)/lib.mk),)
$(error Set KSELFTEST to tools/testing/selftests in a kernel's source)
endif

OUTPUT := $(TOP)/build/selftests
TEST_CUSTOM_PROGS := $(patsubst %.c,$(OUTPUT)/%,$(wildcard *_test.c))
OVERRIDE_TARGETS := 1
EXTRA_CLEAN := $(TEST_CUSTOM_PROGS)
export MODULES ?= $(TOP)
# The runner reads a settings file only inside the kernel's own tree.
export kselftest_override_timeout ?= 900

all:
	$(MAKE) -C $(TOP) KSELFTEST=$(KSELFTEST) $(TEST_CUSTOM_PROGS:$(TOP)/%=%)

include $(KSELFTEST)/lib.mk
