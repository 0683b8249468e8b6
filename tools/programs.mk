# SPDX-License-Identifier: GPL-2.0-only
# Everything that runs in user space.

CFLAGS ?= -O2 -g
WSX_CFLAGS = -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Wall -Wextra -Wno-unused-parameter \
	     $(WERROR) -Iuapi -Itools/libwsx $(CPPFLAGS) $(CFLAGS)
LINK = mkdir -p $(@D) && $(CC) $(WSX_CFLAGS) $(LDFLAGS) -o $@ $(filter %.c %.a,$^) $(LDLIBS)

LIBWSX := build/lib/libwsx.a
LIBWSX_SOURCES := $(wildcard tools/libwsx/*.c)
LIBWSX_OBJECTS := $(LIBWSX_SOURCES:tools/libwsx/%.c=build/lib/%.o)
EXAMPLES := $(patsubst tools/%.c,build/%,$(wildcard tools/examples/*.c))

tools: build/bin/wsx $(LIBWSX) build/lib/libwsx.so.1 $(EXAMPLES)

build/lib/%.o: tools/libwsx/%.c tools/libwsx/libwsx.h $(wildcard uapi/*.h)
	mkdir -p $(@D) && $(CC) $(WSX_CFLAGS) -fPIC -c -o $@ $<

$(LIBWSX): $(LIBWSX_OBJECTS)
	$(AR) rcs $@ $^

build/lib/libwsx.so.1: tools/libwsx/libwsx.map $(LIBWSX_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(@F),--version-script,$< -o $@ $(LIBWSX_OBJECTS)

build/bin/wsx: LDLIBS += -lncurses
build/bin/wsx: $(wildcard tools/cli/*.[ch]) $(LIBWSX)
	$(LINK)

build/examples/%: tools/examples/%.c $(LIBWSX)
	$(LINK)

build/bin/wsx-bench: LDLIBS += -I. -luring -ldl -lm -pthread
build/bin/wsx-bench: $(wildcard tools/bench/*.[ch] tools/cli/*.h) \
		     $(addprefix tools/cli/,device.c options.c progress.c text.c) $(LIBWSX)
	$(LINK)

# The tests. KSELFTEST is tools/testing/selftests in a kernel's source.
SELFTESTS := $(patsubst %.c,build/%,$(wildcard selftests/*_test.c))
NATIVE := $(filter-out %/poll.c %/timer.c %/locks.c,$(wildcard kmod/sched/*.[ch] kmod/lib/*.[ch] \
	  kmod/include/wsx/*.h tools/native/include/*/*.h tools/workloads/*.[ch])) \
	  tools/native/threads.c tools/native/alarm.c $(wildcard uapi/*.h)

NATIVE_TESTS := $(addprefix build/native/,stress forks locks victims answers marathon)

test-programs: tools build/bin/wsx-bench $(SELFTESTS) build/selftests/device_test32 \
	       build/selftests/graph_test32 build/selftests/scale build/selftests/spinner \
	       build/selftests/fuzz build/selftests/faults $(NATIVE_TESTS) \
	       $(addprefix build/native/,fork-wsx suite-wsx scale)

build/selftests/% $(NATIVE_TESTS): private CPPFLAGS += -isystem $(KSELFTEST) -pthread \
	-Wno-sign-compare -Wno-missing-field-initializers
build/selftests/%: selftests/%.c selftests/common.h $(LIBWSX)
	$(LINK)

build/selftests/faults: selftests/inject.h
build/selftests/fuzz: $(wildcard selftests/fuzz/*.[ch]) $(LIBWSX)
	$(LINK)

build/selftests/%32: selftests/%.c selftests/common.h $(LIBWSX_SOURCES) $(LIBWSX)
	mkdir -p $(@D) && $(CC) $(WSX_CFLAGS) -m32 -static -o $@ $(filter %.c,$^)

build/native/%: CPPFLAGS += -Itools/native/include -Ikmod -Ikmod/include -I. \
	-fno-strict-aliasing
build/native/stress build/native/forks build/native/locks: private CFLAGS += -fsanitize=thread -Wno-tsan
build/native/locks: tools/workloads/locks.c
$(NATIVE_TESTS): build/native/%: tools/native/%.c $(NATIVE)
	$(LINK)

# The native benchmark: one program for each contestant, and one SHA-1 for all.
FORK := tools/bench/fork
native-bench: $(addprefix build/native/fork-,wsx tbb rayon go) \
	      $(addprefix build/native/suite-,wsx tokio go) build/native/scale

build/native/uts.o: tools/workloads/uts_tree.c tools/workloads/uts_tree.h
	mkdir -p $(@D) && $(CC) $(WSX_CFLAGS) -fPIC -c -o $@ $<

build/native/fork-wsx: $(FORK)/wsx.c $(filter-out %/uts_tree.c,$(NATIVE)) build/native/uts.o
	$(LINK) build/native/uts.o -O3 -pthread

build/native/fork-tbb: $(FORK)/tbb.cpp build/native/uts.o
	$(CXX) -O3 -Itools/workloads $(CXXFLAGS) -o $@ $^ -ltbb -pthread

# With Debian's crates, so that nothing is downloaded.
define CARGO
mkdir -p $@.crate && cp $(filter-out %.o,$^) $@.crate
cd $@.crate && cargo rustc -q --release --offline \
	--config 'source.crates-io.replace-with="debian"' \
	--config 'source.debian.directory="/usr/share/cargo/registry"' \
	-- $(addprefix -Clink-arg=$(CURDIR)/,$(filter %.o,$^))
cp $@.crate/target/release/$(@F) $@
endef

build/native/fork-rayon: $(FORK)/rayon.rs $(FORK)/Cargo.toml build/native/uts.o
	$(CARGO)

build/native/fork-go: $(FORK)/goroutines.go
	go build -o $@ $<

build/native/suite-wsx: tools/bench/suite/wsx.c $(NATIVE)
	$(LINK) -O3 -pthread

build/native/suite-tokio: tools/bench/suite/tokio.rs tools/bench/suite/Cargo.toml
	$(CARGO)

build/native/suite-go: tools/bench/suite/suite.go
	go build -o $@ $<

build/native/scale: tools/bench/scale/scale.c $(NATIVE)
	$(LINK) -DWSX_CENSUS -pthread

# The peers that run in the guest.
PEERS := $(addprefix build/peers/peer-,go tokio epoll)
peers: $(PEERS)

build/peers/peer-go: tools/bench/peers/peer.go
	CGO_ENABLED=0 go build -o $@ $<

build/peers/peer-tokio: tools/bench/peers/tokio.rs tools/bench/peers/Cargo.toml
	$(CARGO)

build/peers/peer-epoll: tools/bench/peers/epoll.c
	$(LINK) -pthread
