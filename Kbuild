# SPDX-License-Identifier: GPL-2.0-only

ifeq ($(shell test $$(($(VERSION) * 1000 + $(PATCHLEVEL))) -ge 6012 && echo y),)
$(error wsx needs Linux 6.12 or later, and this is $(VERSION).$(PATCHLEVEL))
endif

obj-m += wsx.o wsx_codecs.o
wsx-y := kmod/module.o \
	 $(addprefix kmod/sched/, counters.o drain.o executor.o forks.o handoff.o idle.o leave.o \
				  queue.o run.o search.o spawn.o stall.o steal.o stock.o watch.o \
				  weights.o workers.o) \
	 $(addprefix kmod/host/, alarm.o kthread.o owned.o params.o roster.o service.o trace.o \
				 worker.o) \
	 $(addprefix kmod/lib/, channel.o cond.o group.o job.o loop.o mutex.o pipeline.o poll.o \
				rwlock.o semaphore.o sort.o strand.o timer.o waiter.o) \
	 $(addprefix kmod/ring/, batch.o buffer.o crew.o data.o device.o file.o files.o graph.o \
				 mapped.o memory.o opcodes.o operand.o owner.o pace.o polled.o \
				 reader.o registry.o request.o ring.o split.o state.o stats.o \
				 stream.o submit.o tally.o wait.o) \
	 $(addprefix kmod/wq/, item.o pool.o queue.o) \
	 $(addprefix kmod/ops/, basic.o hash.o io.o table.o)
wsx_codecs-y := $(addprefix kmod/codecs/, checksum.o lz4.o module.o zstd.o)

# Never for production; see kmod/host/race.h.
ifdef WSX_RACE_POINTS
wsx-y += kmod/host/race.o
endif

# The tests' and the benchmark's own modules.
ifdef WSX_DEVEL
obj-m += kmod/tests/ selftests/client/ selftests/conformance/ selftests/torture/
endif
ifneq ($(WSX_DEVEL)$(WSX_BENCH),)
obj-m += tools/bench/kmod/
endif

# Distributions backport, so kmod/compat.h goes by features and not versions.
wsx-probe = $(shell grep -qw $(1) $(srctree)/include/linux/$(2) && echo -DWSX_HAVE_$(3))
subdir-ccflags-y := -I$(src) -I$(src)/kmod -I$(src)/kmod/include \
		    $(if $(WSX_RACE_POINTS),-DWSX_RACE_POINTS) \
		    $(call wsx-probe,hrtimer_setup,hrtimer.h,HRTIMER_SETUP) \
		    $(call wsx-probe,WQ_PERCPU,workqueue.h,WQ_PERCPU)
