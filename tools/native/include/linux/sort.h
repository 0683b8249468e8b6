/* SPDX-License-Identifier: GPL-2.0-only */
#include <stdlib.h>

#define sort_r(base, num, size, cmp, swap, priv) \
	qsort_r(base, num, size, (__compar_d_fn_t)(cmp), (void *)(priv))
