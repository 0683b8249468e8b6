// SPDX-License-Identifier: GPL-2.0-only
/* An operation for /dev/wsx, which writes its input in capitals. */

#include <linux/ctype.h>
#include <linux/module.h>
#include <wsx/op.h>

static int capitalise(struct wsx_entry *entry, const void *data, size_t len)
{
	const char *text = data;
	char piece[128];
	size_t n;
	int err = 0;

	while (len && !err) {
		for (n = 0; len && n < sizeof(piece); n++, len--)
			piece[n] = toupper(*text++);
		err = wsx_write_output(entry, piece, n);
	}
	return err;
}

static s64 upper_run(struct wsx_entry *entry)
{
	return wsx_read_input(entry, capitalise);
}

static const struct wsx_op upper = {
	.owner	= THIS_MODULE,
	.opcode	= WSX_OP_PRIVATE,
	.in	= WSX_MEMORY | WSX_STORAGE,
	.out	= WSX_MEMORY,
	.run	= upper_run,
};

static int __init upper_init(void)
{
	return wsx_ops_register(&upper, 1);
}
module_init(upper_init);

static void __exit upper_exit(void)
{
	wsx_ops_unregister(&upper, 1);
}
module_exit(upper_exit);

MODULE_DESCRIPTION("wsx example: an operation");
MODULE_LICENSE("GPL");
