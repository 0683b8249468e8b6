/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef WSX_NATIVE_COMPLETION_H
#define WSX_NATIVE_COMPLETION_H

struct completion {
	int done;	/* a futex */
};

#define DECLARE_COMPLETION_ONSTACK(name)	struct completion name = {}
#define init_completion(completion)		((completion)->done = 0)
#define wait_for_completion_killable(c)		(wait_for_completion(c), 0)
#define wait_for_completion_state(c, state)	wait_for_completion_killable(c)

void complete(struct completion *completion);
void wait_for_completion(struct completion *completion);

#endif
