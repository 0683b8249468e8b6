# SPDX-License-Identifier: GPL-2.0-only
# Installing and packaging; Documentation/install.rst is the guide.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
DESTDIR ?=
# Which of modules, dkms, headers, device, library, tool and bench.
PARTS ?= modules headers device library tool $(if $(filter uninstall,$(MAKECMDGOALS)),bench)
WSX_VERSION := $(shell sed -n '1s/.*(\(.*\)).*/\1/p' tools/packaging/debian/changelog)

.PHONY: bench-tools install uninstall deb stamp

install uninstall: export DESTDIR := $(DESTDIR)
install uninstall: export PREFIX := $(PREFIX)
install uninstall: export LIBDIR := $(LIBDIR)
install uninstall: export KDIR := $(KDIR)
install uninstall: export WSX_VERSION := $(WSX_VERSION)

install: $(if $(KDIR),$(filter modules,$(PARTS))) $(if $(filter library tool,$(PARTS)),tools) \
	 $(if $(filter bench,$(PARTS)),bench-tools)
	@tools/packaging/install add $(PARTS)

ifneq ($(filter bench bench-tools,$(PARTS) $(MAKECMDGOALS)),)
modules: export WSX_BENCH := 1
endif
bench-tools: build/bin/wsx-bench $(if $(KDIR),modules)

uninstall:
	@tools/packaging/install remove $(PARTS)

deb:
	@tools/vm/packages deb
	rm -rf build/deb build/*.deb
	mkdir -p build/deb/wsx
	tar -c --exclude-from .gitignore Kbuild Makefile Documentation kmod tools uapi | \
		tar -xC build/deb/wsx
	cp -r tools/packaging/debian build/deb/wsx
	cd build/deb/wsx && env -u MAKEFLAGS -u MAKELEVEL dpkg-buildpackage --build=binary --no-sign
	mv build/deb/*.deb build

# See kmod/include/wsx/stamp.h.
stamp:
	@sed -i "s/wsx_headers_[0-9a-f]\{8\}/$$(tools/packaging/stamp)/" kmod/include/wsx/stamp.h
