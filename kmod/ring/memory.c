// SPDX-License-Identifier: GPL-2.0-only
/*
 * Kernel memory whose size a program chooses. The memory cgroup is charged for
 * it, but may have no limit, so each user also has a quota across all rings.
 */

#include <linux/cred.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "ring/ring.h"

#define WSX_MOST_CONTIGUOUS SZ_512K

static unsigned int user_memory_percent = 12;
module_param(user_memory_percent, uint, 0644);
MODULE_PARM_DESC(user_memory_percent, "Share of RAM that one user's rings may hold (12)");

struct wsx_user {
	struct kref refs;	/* its rings', and its allocations' */
	uid_t uid;
	atomic_long_t bytes;
};

struct wsx_memory {
	refcount_t refs;
	size_t size;
	struct wsx_user *user;
	struct wsx_memory *next;	/* once it is unused */
	u8 bytes[] __aligned(SMP_CACHE_BYTES);
};

static DEFINE_MUTEX(wsx_users_lock);
static DEFINE_XARRAY(wsx_users);

/* The caller's quota, NULL if it is exempt, or an ERR_PTR(). */
struct wsx_user *wsx_user_get(void)
{
	uid_t uid = from_kuid(&init_user_ns, current_uid());
	struct wsx_user *user;

	if (ns_capable_noaudit(&init_user_ns, CAP_SYS_RESOURCE))
		return NULL;
	guard(mutex)(&wsx_users_lock);
	user = xa_load(&wsx_users, uid);
	if (user) {
		kref_get(&user->refs);
		return user;
	}
	user = kzalloc(sizeof(*user), GFP_KERNEL);
	if (!user || xa_insert(&wsx_users, uid, user, GFP_KERNEL)) {
		kfree(user);
		return ERR_PTR(-ENOMEM);
	}
	kref_init(&user->refs);
	user->uid = uid;
	return user;
}

static void wsx_user_free(struct kref *refs)
{
	struct wsx_user *user = container_of(refs, struct wsx_user, refs);

	xa_erase(&wsx_users, user->uid);
	mutex_unlock(&wsx_users_lock);
	kfree(user);
}

void wsx_user_put(struct wsx_user *user)
{
	if (user)
		kref_put_mutex(&user->refs, wsx_user_free, &wsx_users_lock);
}

static unsigned long wsx_quota_pages(void)
{
	return totalram_pages() / 100 * min(READ_ONCE(user_memory_percent), 100U);
}

/* Whether @user, which may be NULL, has used a quarter of its quota. */
bool wsx_user_is_short(struct wsx_user *user)
{
	return user && atomic_long_read(&user->bytes) >> PAGE_SHIFT > wsx_quota_pages() / 4;
}

static bool wsx_charge_user(struct wsx_user *user, size_t size)
{
	unsigned long pages = wsx_quota_pages();
	long old = atomic_long_read(&user->bytes);

	do {
		if ((old + size) >> PAGE_SHIFT > pages)
			return false;
	} while (!atomic_long_try_cmpxchg(&user->bytes, &old, old + size));
	kref_get(&user->refs);
	return true;
}

static void wsx_uncharge_user(struct wsx_user *user, size_t size)
{
	if (user)
		atomic_long_sub(size, &user->bytes);
	wsx_user_put(user);
}

/* Not zeroed. @user may be NULL. The memory may outlive the ring. */
void *wsx_alloc(struct wsx_user *user, size_t size)
{
	struct wsx_memory *memory;

	/* Slabs of these sizes keep the alignment. */
	size = max(struct_size(memory, bytes, size), 2 * sizeof(*memory));
	if (size > INT_MAX)
		return NULL;
	/* What a slab would round up to. Above that, whole pages come from vmalloc. */
	size = size <= WSX_MOST_CONTIGUOUS ? kmalloc_size_roundup(size) : PAGE_ALIGN(size);
	if (user && !wsx_charge_user(user, size))
		return NULL;
	memory = size <= WSX_MOST_CONTIGUOUS ? kvmalloc(size, GFP_KERNEL_ACCOUNT) :
					       __vmalloc(size, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!memory) {
		wsx_uncharge_user(user, size);
		return NULL;
	}
	refcount_set(&memory->refs, 1);
	memory->size = size;
	memory->user = user;
	memory->next = NULL;
	return memory->bytes;
}

static struct wsx_memory *wsx_memory_of(void *bytes)
{
	return bytes - offsetof(struct wsx_memory, bytes);
}

/* At least what wsx_alloc() was asked for. */
size_t wsx_memory_len(void *bytes)
{
	return wsx_memory_of(bytes)->size - sizeof(struct wsx_memory);
}

/* One more wsx_free() is now due. Here and below, @bytes may be NULL. */
void *wsx_hold_memory(void *bytes)
{
	if (bytes)
		refcount_inc(&wsx_memory_of(bytes)->refs);
	return bytes;
}

void wsx_free_unused(struct wsx_memory *unused)
{
	struct wsx_memory *next;

	for (; unused; unused = next) {
		next = unused->next;
		wsx_uncharge_user(unused->user, unused->size);
		kvfree(unused);
	}
}

/* May sleep. */
void wsx_free(void *bytes)
{
	if (bytes && refcount_dec_and_test(&wsx_memory_of(bytes)->refs))
		wsx_free_unused(wsx_memory_of(bytes));
}

/* The same under the ring's lock. */
void wsx_free_later(void *bytes, struct wsx_fallout *fallout)
{
	if (bytes && refcount_dec_and_test(&wsx_memory_of(bytes)->refs)) {
		wsx_memory_of(bytes)->next = fallout->unused;
		fallout->unused = wsx_memory_of(bytes);
	}
}
