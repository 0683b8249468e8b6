/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef WSX_NATIVE_SLAB_H
#define WSX_NATIVE_SLAB_H

#include <stdlib.h>
#include <string.h>

static inline void *zeroed_lines(size_t size)
{
	void *memory;

	return posix_memalign(&memory, 64, size) ? NULL : memset(memory, 0, size);
}

#define kzalloc(size, gfp)		zeroed_lines(size)
#define kzalloc_node(size, gfp, node)	zeroed_lines(size)
#define kvcalloc(count, size, gfp)	calloc(count, size)
#define kvmalloc_array(count, size, gfp) reallocarray(NULL, count, size)
#define kvfree				free
#define kfree				free
#define struct_size(p, member, count)	(sizeof(*(p)) + (count) * sizeof(*(p)->member))

#endif
