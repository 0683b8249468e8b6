/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef WSX_NATIVE_LIST_H
#define WSX_NATIVE_LIST_H

#include <linux/atomic.h>

struct list_head {
	struct list_head *next, *prev;
};

static inline void INIT_LIST_HEAD(struct list_head *list)
{
	WRITE_ONCE(list->next, list);
	list->prev = list;
}

static inline void list_add(struct list_head *node, struct list_head *after)
{
	*node = (struct list_head){ after->next, after };
	after->next->prev = node;
	WRITE_ONCE(after->next, node);
}

static inline void list_del_init(struct list_head *node)
{
	node->next->prev = node->prev;
	WRITE_ONCE(node->prev->next, node->next);
	INIT_LIST_HEAD(node);
}

#define list_del(node)				list_del_init(node)
#define list_add_tail(node, list)		list_add(node, (list)->prev)
#define list_empty(list)			(READ_ONCE((list)->next) == (list))
#define list_first_entry(list, type, member)	container_of((list)->next, type, member)

#define list_first_entry_or_null(list, type, member) \
	(list_empty(list) ? NULL : list_first_entry(list, type, member))

#define list_for_each_entry_safe(at, then, list, member)				\
	for (at = list_first_entry(list, typeof(*at), member);				\
	     &at->member != (list) && (then = list_first_entry(&at->member, typeof(*at), member)); \
	     at = then)

#endif
