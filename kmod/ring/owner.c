// SPDX-License-Identifier: GPL-2.0-only
/* Who may use a ring. The references only keep the pointers from being reused. */

#include <linux/cred.h>
#include <linux/pid.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>

#include "ring/ring.h"

void wsx_owner_get(struct wsx_owner *owner)
{
	owner->tgid = get_pid(task_tgid(current));
	owner->cred = get_current_cred();
	owner->mm = current->mm;
	mmgrab(owner->mm);
}

void wsx_owner_put(struct wsx_owner *owner)
{
	mmdrop(owner->mm);
	put_cred(owner->cred);
	put_pid(owner->tgid);
}

/* exec() keeps the thread group and vfork() the memory, so it takes both. */
bool wsx_owner_is_process(const struct wsx_owner *owner)
{
	return task_tgid(current) == owner->tgid && current->mm == owner->mm;
}

/* Security modules keep private state in credentials, so only identical ones will do. */
bool wsx_owner_is_caller(const struct wsx_owner *owner)
{
	return wsx_owner_is_process(owner) && current_cred() == owner->cred;
}

/* Whether the process has exited or called exec(). */
bool wsx_owner_is_gone(const struct wsx_owner *owner)
{
	return !atomic_read(&owner->mm->mm_users);
}
