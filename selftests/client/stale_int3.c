// SPDX-License-Identifier: GPL-2.0-only
/*
 * For emulated guests. The kernel patches a static branch by way of a breakpoint,
 * and QEMU 7.2 can keep a translation of that after it is gone. This
 * steps over such a one. A breakpoint that is really there is left to oops.
 */

#include <linux/kdebug.h>
#include <linux/module.h>
#include <linux/notifier.h>
#include <linux/unaligned.h>

/* What a static branch can be: where it goes on, from its start, or 0 for anything else. */
static long next_offset(const u8 *code)
{
	if (!memcmp(code, "\x66\x90", 2))
		return 2;
	if (!memcmp(code, "\x0f\x1f\x44\x00\x00", 5))
		return 5;
	if (code[0] == 0xeb)
		return 2 + (s8)code[1];
	return code[0] == 0xe9 ? 5 + (s32)get_unaligned_le32(code + 1) : 0;
}

static int step_over(struct notifier_block *block, unsigned long event, void *data)
{
	struct pt_regs *regs = ((struct die_args *)data)->regs;
	long offset;

	if (event != DIE_INT3 || user_mode(regs))
		return NOTIFY_DONE;
	offset = next_offset((const u8 *)regs->ip - 1);
	if (!offset)
		return NOTIFY_DONE;
	regs->ip += offset - 1;
	return NOTIFY_STOP;
}

static struct notifier_block stepper = { .notifier_call = step_over };

static int __init stale_int3_init(void)
{
	return register_die_notifier(&stepper);
}
module_init(stale_int3_init);

MODULE_DESCRIPTION("Steps over breakpoints that only the emulator still sees");
MODULE_LICENSE("GPL");
