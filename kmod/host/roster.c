// SPDX-License-Identifier: GPL-2.0-only
/*
 * Every executor, for root to read in debugfs: wsx/counters has a line for each,
 * and then one for each of its Ps, of words of the form name=value.
 *
 * While the file is open, the last executors to end stay in it, with their
 * counters, so that a watcher misses no short-lived ring.
 */

#include <linux/debugfs.h>
#include <linux/kallsyms.h>
#include <linux/pid.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "host/roster.h"
#include "sched/sched.h"

#define WSX_MOST_ENDED 256

struct wsx_p_report {
	struct wsx_counters counters;
	const void *fn;
	const void *long_fn;
	const void *sleep_fn;
};

struct wsx_report {
	struct wsx_gauges gauges;
	unsigned int nr_ps;
	struct wsx_p_report ps[] __counted_by(nr_ps);
};

struct wsx_member {
	struct wsx_executor *ex;	/* or NULL once it has ended */
	struct wsx_report *last;	/* then this */
	struct pid *owner;
	u32 id;
	char name[WSX_NAME_LEN];
};

static DEFINE_MUTEX(wsx_roster_lock);
static DEFINE_XARRAY_ALLOC1(wsx_roster);
static u32 wsx_next_id;
static unsigned int wsx_nr_watchers, wsx_next_ended;
static struct wsx_member *wsx_ended[WSX_MOST_ENDED];
static struct dentry *wsx_debugfs;

static struct wsx_report *wsx_make_report(struct wsx_executor *ex)
{
	unsigned int i, nr_ps = wsx_nr_ps(ex);
	struct wsx_report *report = kvmalloc(struct_size(report, ps, nr_ps), GFP_KERNEL);

	if (!report)
		return NULL;
	report->nr_ps = nr_ps;
	wsx_executor_gauges(ex, &report->gauges);
	for (i = 0; i < nr_ps; i++) {
		wsx_executor_counters(ex, i, &report->ps[i].counters);
		report->ps[i].fn = READ_ONCE(wsx_p_worker(ex->ps[i])->fn);
		report->ps[i].long_fn = READ_ONCE(ex->ps[i]->long_fn);
		report->ps[i].sleep_fn = READ_ONCE(ex->ps[i]->sleep_fn);
	}
	return report;
}

int wsx_roster_add(struct wsx_executor *ex, const char *name, struct pid *owner)
{
	struct wsx_member *member = kzalloc(sizeof(*member), GFP_KERNEL_ACCOUNT);

	if (!member)
		return -ENOMEM;
	strscpy(ex->name, name);
	strscpy(member->name, name);
	member->ex = ex;

	guard(mutex)(&wsx_roster_lock);
	if (xa_alloc_cyclic(&wsx_roster, &member->id, member, xa_limit_31b, &wsx_next_id,
			    GFP_KERNEL) < 0) {
		kfree(member);
		return -ENOMEM;
	}
	member->owner = get_pid(owner);
	ex->id = member->id;
	return 0;
}

static void wsx_member_free(struct wsx_member *member)
{
	xa_erase(&wsx_roster, member->id);
	put_pid(member->owner);
	kvfree(member->last);
	kfree(member);
}

void wsx_roster_remove(struct wsx_executor *ex)
{
	struct wsx_member *member;

	guard(mutex)(&wsx_roster_lock);
	member = xa_load(&wsx_roster, ex->id);
	if (!member)
		return;
	member->ex = NULL;
	if (wsx_nr_watchers && wsx_nr_ps(ex))
		member->last = wsx_make_report(ex);
	if (!member->last) {
		wsx_member_free(member);
		return;
	}
	swap(member, wsx_ended[wsx_next_ended++ % WSX_MOST_ENDED]);
	if (member)
		wsx_member_free(member);
}

/* Leaves only printable ASCII, and no space. */
static void wsx_show_text(struct seq_file *seq, const char *name, const char *text)
{
	seq_printf(seq, " %s=", name);
	seq_escape_str(seq, text, ESCAPE_OCTAL | ESCAPE_NAP | ESCAPE_APPEND, " \\");
}

static void wsx_show_function(struct seq_file *seq, const char *name, const void *fn)
{
	char text[128];

	if (fn && scnprintf(text, sizeof(text), "%ps", fn))
		wsx_show_text(seq, name, text);
}

static void wsx_show_values(struct seq_file *seq, const char *label, const __u64 *values,
			    unsigned int count)
{
	for (; count--; label = ",")
		seq_put_decimal_ull(seq, label, *values++);
}

#define WSX_COUNT(name, ...)		wsx_show_values(seq, " " #name "=", &from->name, 1)
#define WSX_LEVEL(name, ...)		WSX_COUNT(name)
#define WSX_HISTOGRAM(name, ...)	wsx_show_values(seq, " " #name "=", from->name, WSX_BUCKETS)

static void wsx_show_gauges(struct seq_file *seq, const struct wsx_gauges *from)
{
#include <uapi/wsx_gauges.h>
}

static void wsx_show_counters(struct seq_file *seq, const struct wsx_counters *from)
{
	seq_printf(seq, "p cpu=%llu", from->cpu);
#include <uapi/wsx_counters.h>
}

static int wsx_roster_show(struct seq_file *seq, void *data)
{
	const struct wsx_member *member = data;
	struct wsx_report *report = member->last ?: wsx_make_report(member->ex);
	unsigned int i;

	if (!report)
		return -ENOMEM;
	seq_printf(seq, "executor id=%u ring=%d pid=%d ended=%d", member->id, !!member->owner,
		   pid_vnr(member->owner), !member->ex);
	wsx_show_text(seq, "name", member->name);
	wsx_show_gauges(seq, &report->gauges);
	for (i = 0; i < report->nr_ps; i++) {
		seq_putc(seq, '\n');
		wsx_show_counters(seq, &report->ps[i].counters);
		wsx_show_function(seq, "function", report->ps[i].fn);
		wsx_show_function(seq, "long_function", report->ps[i].long_fn);
		wsx_show_function(seq, "sleep_function", report->ps[i].sleep_fn);
	}
	seq_putc(seq, '\n');
	if (member->ex)
		kvfree(report);
	return 0;
}

/* The position is an id, so that none is skipped or repeated while others come and go. */
static void *wsx_roster_find(loff_t *pos)
{
	unsigned long id = *pos;
	void *member = xa_find(&wsx_roster, &id, ULONG_MAX, XA_PRESENT);

	if (member)
		*pos = id;
	return member;
}

static void *wsx_roster_start(struct seq_file *seq, loff_t *pos)
{
	mutex_lock(&wsx_roster_lock);
	return wsx_roster_find(pos);
}

static void *wsx_roster_next(struct seq_file *seq, void *member, loff_t *pos)
{
	++*pos;
	return wsx_roster_find(pos);
}

static void wsx_roster_stop(struct seq_file *seq, void *member)
{
	mutex_unlock(&wsx_roster_lock);
}

static const struct seq_operations wsx_roster_ops = {
	.start	= wsx_roster_start,
	.next	= wsx_roster_next,
	.stop	= wsx_roster_stop,
	.show	= wsx_roster_show,
};

static int wsx_roster_open(struct inode *inode, struct file *file)
{
	int err = seq_open(file, &wsx_roster_ops);

	guard(mutex)(&wsx_roster_lock);
	wsx_nr_watchers += !err;
	return err;
}

static int wsx_roster_release(struct inode *inode, struct file *file)
{
	unsigned int i;

	guard(mutex)(&wsx_roster_lock);
	wsx_nr_watchers--;
	for (i = 0; i < WSX_MOST_ENDED && !wsx_nr_watchers; i++) {
		if (wsx_ended[i])
			wsx_member_free(wsx_ended[i]);
		wsx_ended[i] = NULL;
	}
	return seq_release(inode, file);
}

static const struct file_operations wsx_roster_fops = {
	.owner		= THIS_MODULE,
	.open		= wsx_roster_open,
	.read		= seq_read,
	.llseek		= seq_lseek,
	.release	= wsx_roster_release,
};

void __init wsx_roster_init(void)
{
	wsx_debugfs = debugfs_create_dir("wsx", NULL);
	debugfs_create_file("counters", 0400, wsx_debugfs, NULL, &wsx_roster_fops);
}

void wsx_roster_exit(void)
{
	debugfs_remove(wsx_debugfs);
}
