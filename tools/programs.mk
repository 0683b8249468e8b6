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
