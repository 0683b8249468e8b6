# SPDX-License-Identifier: GPL-2.0-only
#
#   make -C Documentation   the manual, in build/manual [KERNEL_SOURCE=a Linux 6.12 source tree]

SPHINXBUILD ?= sphinx-build

.PHONY: html clean

# -E, since a cached page would not repeat its warnings.
html:
	@source=$${KERNEL_SOURCE:-$$(../tools/vm/kernel source)} && \
		KERNEL_SOURCE=$$source PYTHONDONTWRITEBYTECODE=1 \
		$(SPHINXBUILD) -W --keep-going -E -q -b html -d ../build/doctrees . ../build/manual
	@echo "The manual is build/manual/index.html."

clean:
	rm -rf ../build/manual ../build/doctrees
