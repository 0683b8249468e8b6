// SPDX-License-Identifier: GPL-2.0-only
/* With a SHA-1 of its own, so that the kernel and every contestant run the very same one. */

#include "uts_tree.h"

#define ROTATE(x, n) ((x) << (n) | (x) >> (32 - (n)))

/* The digest of the first @words big-endian words of @w, which is otherwise zero. */
static void sha1_of_words(unsigned int w[16], unsigned int words, unsigned int digest[5])
{
	static const unsigned int h[5] = {
		0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0
	};
	unsigned int a = h[0], b = h[1], c = h[2], d = h[3], e = h[4], t, i;

	w[words] = 0x80000000;
	w[15] = 32 * words;
#pragma GCC unroll 80
	for (i = 0; i < 80; i++) {
		if (i >= 16) {
			t = w[(i + 13) % 16] ^ w[(i + 8) % 16] ^ w[(i + 2) % 16] ^ w[i % 16];
			w[i % 16] = ROTATE(t, 1);
		}
		if (i < 20)
			t = (d ^ (b & (c ^ d))) + 0x5a827999;
		else if (i >= 40 && i < 60)
			t = ((b & c) | (d & (b | c))) + 0x8f1bbcdc;
		else
			t = (b ^ c ^ d) + (i < 40 ? 0x6ed9eba1 : 0xca62c1d6);
		t += ROTATE(a, 5) + e + w[i % 16];
		e = d;
		d = c;
		c = ROTATE(b, 30);
		b = a;
		a = t;
	}
	digest[0] = h[0] + a;
	digest[1] = h[1] + b;
	digest[2] = h[2] + c;
	digest[3] = h[3] + d;
	digest[4] = h[4] + e;
}

static unsigned int count_children(enum uts_tree tree, const struct uts_node *node)
{
	unsigned long long r = node->state[4] & 0x7fffffff, power = 1ULL << 61;
	unsigned int count = 0;

	if (tree != UTS_T1 && !node->depth)
		return 2000;
	if (tree != UTS_T1)
		return tree == UTS_T3 ? (r <= 268167020) * 8 : (r <= 429526794) * 5;
	if (node->depth == 10)
		return 0;
	/* floor(ln(1 - u) / ln 0.8) is the last k with 1 - u <= 0.8^k; 0.2 is 0x0.33333333... */
	for (; count < 100; count++) {
		power -= (power >> 32) * 0x33333333 + (power >> 32) * 0x33333333 / (1ULL << 32) +
			 (power & 0xffffffff) * 0x33333333 / (1ULL << 32);
		if (((1ULL << 31) - r) << 30 > power)
			break;
	}
	return count;
}

unsigned int uts_root(enum uts_tree tree, struct uts_node *node)
{
	static const unsigned int seeds[] = { [UTS_T1] = 19, [UTS_T3] = 42, [UTS_T3L] = 7 };
	unsigned int w[16] = { [4] = seeds[tree] };

	sha1_of_words(w, 5, node->state);
	node->depth = 0;
	return count_children(tree, node);
}

unsigned int uts_child(enum uts_tree tree, const struct uts_node *parent, unsigned int index,
		       struct uts_node *node)
{
	const unsigned int *s = parent->state;
	unsigned int w[16] = { s[0], s[1], s[2], s[3], s[4], index };

	sha1_of_words(w, 6, node->state);
	node->depth = parent->depth + 1;
	return count_children(tree, node);
}
