/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef WSX_NATIVE_LLIST_H
#define WSX_NATIVE_LLIST_H

#include <linux/atomic.h>

struct llist_node {
	struct llist_node *next;
};

struct llist_head {
	struct llist_node *first;
};

#define llist_del_all(list)	xchg(&(list)->first, NULL)

static inline void llist_add(struct llist_node *node, struct llist_head *list)
{
	struct llist_node *first = READ_ONCE(list->first);

	do {
		node->next = first;
	} while (!try_cmpxchg(&list->first, &first, node));
}

static inline struct llist_node *llist_reverse_order(struct llist_node *node)
{
	struct llist_node *done = NULL, *rest;

	for (; node; done = node, node = rest) {
		rest = node->next;
		node->next = done;
	}
	return done;
}

#endif
