/* SPDX-License-Identifier: GPL-2.0-only */
#define div64_u64(a, b)		((u64)(a) / (b))
#define div64_u64_rem(a, b, rem)	(*(rem) = (a) % (b))
