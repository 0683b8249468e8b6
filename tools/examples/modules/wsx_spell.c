// SPDX-License-Identifier: GPL-2.0-only
/* A strand, on an executor of its own: each task appends a letter, with no lock. */

#include <linux/module.h>
#include <wsx/strand.h>

static struct wsx_task letters[26];
static char alphabet[ARRAY_SIZE(letters) + 1];

static void append(struct wsx_task *task)
{
	alphabet[strlen(alphabet)] = 'a' + (task - letters);
}

static void spell(struct wsx_executor *ex)
{
	static struct wsx_strand strand;
	unsigned int i;

	wsx_strand_init(&strand, ex);
	for (i = 0; i < ARRAY_SIZE(letters); i++) {
		wsx_task_init(&letters[i], append);
		wsx_strand_spawn(&strand, &letters[i]);
	}
}

static int __init spell_init(void)
{
	struct wsx_executor_attr attr = { .cpus = cpu_online_mask, .nice = 10 };
	struct wsx_executor *ex = wsx_executor_create("spell", &attr);

	if (IS_ERR(ex))
		return PTR_ERR(ex);
	spell(ex);
	wsx_executor_destroy(ex);	/* runs what is left */
	pr_info("the strand spelt %s\n", alphabet);
	return 0;
}
module_init(spell_init);

static void __exit spell_exit(void)
{
}
module_exit(spell_exit);

MODULE_DESCRIPTION("wsx example: a strand and an executor");
MODULE_LICENSE("GPL");
