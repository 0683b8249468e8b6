# SPDX-License-Identifier: GPL-2.0-only
#
#   make         wsx.ko and wsx_codecs.ko for the running kernel, or for KDIR
#   make tools   build/bin/wsx, libwsx and the examples
#   make install, make uninstall   [DESTDIR=path] [PREFIX=path] [KDIR=path]
#   make deb     Debian packages, in build
#   make docs    the manual, in build/manual
#   make run     hash a tree in a guest [DIR=path]
#   make shell   a guest with wsx loaded
#   make check   linters and tests [KERNEL=newest]
#   make check-all   models, faults, fuzzing, every kernel, coverage [ONLY=stages]
#   make torture [SECONDS=n] [SEED=n]
#   make check-drivers   dm-crypt, dm-verity and dm-integrity, built on wsx
#   make check-install   the packages and make install, in a Debian guest
#   make bench   benchmarks [ONLY=prefix]
#
# run, shell, torture and bench take KERNEL=name and CPUS=n.

MAKEFLAGS += --no-print-directory
JOBS := -j$(shell nproc)
KERNEL ?= $(shell bash -c '. tools/vm/debian.sh; debian_release >/dev/null' && echo stock || echo host)
CPUS ?= 2
KDIR ?= $(wildcard /lib/modules/$(shell uname -r)/build)
# Through the environment, so that the shell never parses what a user typed.
override DIR := $(value DIR)
export DIR ONLY

MODULES = build/modules/$(KERNEL)
GUEST = tools/vm/run -k $(KERNEL) -c $(CPUS) -i $(MODULES)/wsx.ko \
	-i $(MODULES)/wsx_codecs.ko -p build/bin/wsx
HEADERS = $$(realpath "$$(tools/vm/kernel $(KERNEL))/headers")

.PHONY: modules tools run shell check check-all torture check-drivers bench clean test-programs \
	native-bench peers docs check-install

modules:
ifeq ($(KDIR),)
	@echo "The running kernel has no headers here, so this wsx.ko is for the guest's kernel."
	@tools/vm/packages run
	$(MAKE) -C "$$(tools/vm/kernel stock)/build" M=$(CURDIR) modules
else
	$(MAKE) -C "$(KDIR)" M=$(CURDIR) modules
endif

run:
	@tools/vm/packages run
	@tools/vm/modules $(KERNEL)
	@$(MAKE) -s $(JOBS) build/bin/wsx
	@tree=$$(realpath -e -- "$${DIR:-$(HEADERS)}") && \
		$(GUEST) -t 3600 -p sha256sum -p xargs -d "$$tree" tools/vm/demo "$$tree"

shell:
	@tools/vm/packages run
	@tools/vm/modules $(KERNEL)
	@$(MAKE) -s $(JOBS) tools
	@$(GUEST) -p sha256sum $(addprefix -p ,$(EXAMPLES)) $${DIR:+-d "$$DIR"}

check:
	@tools/vm/packages check
	@selftests/check $(KERNEL)

check-all:
	@tools/vm/packages all
	@selftests/check-all $$ONLY

torture: export WSX_KERNEL := $(if $(filter file,$(origin KERNEL)),debug,$(value KERNEL))
torture: export WSX_CPUS := $(value CPUS)
torture: export WSX_SECONDS := $(value SECONDS)
torture: export WSX_SEED := $(value SEED)
torture:
	@tools/vm/packages check
	@selftests/soak "$$WSX_KERNEL" "$$WSX_CPUS" "$$WSX_SECONDS" "$$WSX_SEED"

check-drivers:
	@tools/vm/packages drivers
	@selftests/check-drivers

check-install: deb
	@tools/vm/packages install
	@selftests/check-install

docs:
	@tools/vm/packages docs
	@$(MAKE) -C Documentation

bench:
	@tools/vm/packages bench
	@$(MAKE) -s $(JOBS) build/bin/wsx build/bin/wsx-bench native-bench peers
	@tools/bench/run $(KERNEL) $(CPUS) "$$ONLY"

clean:
	rm -rf build Module.symvers modules.order
	find . \( -name '*.o' -o -name '*.ko' -o -name '*.mod' -o -name '*.mod.c' \
		-o -name '.*.cmd' \) -delete

include tools/programs.mk
include tools/packaging/install.mk
