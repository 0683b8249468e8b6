// SPDX-License-Identifier: GPL-2.0-only
/* Every operation, by opcode: wsx's own, and those that other modules add. */

#include <linux/module.h>
#include <linux/mutex.h>

#include "ring/ring.h"

#define WSX_PUBLIC_FLAGS (WSX_OP_STREAMS | WSX_OP_SPLITS | WSX_OP_BRIEF | WSX_OP_IO)

static DEFINE_MUTEX(wsx_ops_lock);
static const struct wsx_op *wsx_ops[WSX_NR_OPCODES];

/* With wsx's own, which may do what others may not. */
void __init wsx_registry_init(const struct wsx_op *ops, unsigned int count)
{
	while (count--)
		wsx_ops[ops[count].opcode] = &ops[count];
}

/* Returns NULL for an unknown opcode, or else holds its module. */
const struct wsx_op *wsx_op_get(unsigned int opcode)
{
	const struct wsx_op *op;

	guard(mutex)(&wsx_ops_lock);
	op = wsx_ops[opcode];
	return op && try_module_get(op->owner) ? op : NULL;
}

static bool wsx_op_valid(const struct wsx_op *op)
{
	if (op->flags & WSX_OP_SPLITS && (!op->in || !op->out_len))
		return false;
	return op->run && op->opcode >= WSX_OP_CRC32C && op->opcode < WSX_NR_OPCODES &&
	       !(op->flags & ~WSX_PUBLIC_FLAGS) && !(op->in & ~(WSX_MEMORY | WSX_STORAGE)) &&
	       !(op->out & ~WSX_MEMORY) && (op->out || !op->out_len) &&
	       (~op->flags & (WSX_OP_BRIEF | WSX_OP_IO));
}

static void wsx_ops_remove(const struct wsx_op *ops, unsigned int count)
{
	while (count--)
		wsx_ops[ops[count].opcode] = NULL;
}

/**
 * wsx_ops_register - add operations to /dev/wsx
 * @ops: an array, which lives until the module unloads
 * @count: its length
 *
 * Rings can use them at once, so this is the last step of a module's init that
 * may fail.
 *
 * Context: Process context; sleeps.
 * Return: 0; or, with none added, -EEXIST if an opcode is taken, or -EINVAL.
 */
int wsx_ops_register(const struct wsx_op *ops, unsigned int count)
{
	unsigned int i;
	int err;

	guard(mutex)(&wsx_ops_lock);
	for (i = 0; i < count; i++) {
		err = !wsx_op_valid(&ops[i]) ? -EINVAL : wsx_ops[ops[i].opcode] ? -EEXIST : 0;
		if (err) {
			wsx_ops_remove(ops, i);
			return err;
		}
		wsx_ops[ops[i].opcode] = &ops[i];
	}
	return 0;
}
EXPORT_SYMBOL_GPL(wsx_ops_register);

/**
 * wsx_ops_unregister - remove operations
 * @ops: as given to wsx_ops_register()
 * @count: likewise
 *
 * Context: A module's exit function, by which time no ring holds them; sleeps.
 */
void wsx_ops_unregister(const struct wsx_op *ops, unsigned int count)
{
	guard(mutex)(&wsx_ops_lock);
	wsx_ops_remove(ops, count);
}
EXPORT_SYMBOL_GPL(wsx_ops_unregister);
