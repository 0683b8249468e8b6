# SPDX-License-Identifier: GPL-2.0-only
# Everything that runs in user space.

CFLAGS ?= -O2 -g
WSX_CFLAGS = -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Wall -Wextra -Wno-unused-parameter \
	     $(WERROR) -Iuapi -Itools/libwsx $(CPPFLAGS) $(CFLAGS)
LINK = mkdir -p $(@D) && $(CC) $(WSX_CFLAGS) $(LDFLAGS) -o $@ $(filter %.c %.a,$^) $(LDLIBS)

LIBWSX := build/lib/libwsx.a
EXAMPLES := $(patsubst tools/%.c,build/%,$(wildcard tools/examples/*.c))

tools: build/bin/wsx $(LIBWSX) $(EXAMPLES)

$(LIBWSX): tools/libwsx/libwsx.c tools/libwsx/libwsx.h uapi/wsx.h
	mkdir -p $(@D)
	$(CC) $(WSX_CFLAGS) -fPIC -c -o $(@:.a=.o) $<
	$(AR) rcs $@ $(@:.a=.o)

build/bin/wsx: $(wildcard tools/cli/*.[ch]) $(LIBWSX)
	$(LINK)

build/examples/%: tools/examples/%.c $(LIBWSX)
	$(LINK)

build/bin/wsx-bench: LDLIBS += -luring -pthread
build/bin/wsx-bench: $(wildcard tools/bench/*.[ch]) $(LIBWSX)
	$(LINK)

# The tests. KSELFTEST is tools/testing/selftests in a kernel's source.
SELFTESTS := $(patsubst %.c,build/%,$(wildcard selftests/*_test.c))
NATIVE := $(wildcard kmod/sched/*.[ch] kmod/include/wsx/*.h tools/native/include/*/*.h) \
	  tools/native/threads.c tools/native/alarm.c uapi/wsx.h

test-programs: tools build/bin/wsx-bench $(SELFTESTS) build/selftests/device_test32 \
	       build/native/stress

build/selftests/% build/native/stress: private CPPFLAGS += -isystem $(KSELFTEST) -pthread \
	-Wno-sign-compare -Wno-missing-field-initializers
build/selftests/%: selftests/%.c selftests/common.h $(LIBWSX)
	$(LINK)

build/selftests/%32: selftests/%.c selftests/common.h tools/libwsx/libwsx.c $(LIBWSX)
	mkdir -p $(@D) && $(CC) $(WSX_CFLAGS) -m32 -static -o $@ $(filter %.c,$^)

build/native/%: CPPFLAGS += -Itools/native/include -Ikmod -Ikmod/include -I.
build/native/stress: CFLAGS += -fsanitize=thread -Wno-tsan
build/native/stress: tools/native/stress.c $(NATIVE)
	$(LINK)
