/* SPDX-License-Identifier: GPL-2.0-only */
/* The trees of Unbalanced Tree Search, which a node's SHA-1 state shapes. */
#ifndef WSX_UTS_TREE_H
#define WSX_UTS_TREE_H

enum uts_tree { UTS_T1, UTS_T3, UTS_T3L };

struct uts_node {
	unsigned int state[5];
	unsigned int depth;
};

/* Each fills in @node, and returns how many children it has. */
unsigned int uts_root(enum uts_tree tree, struct uts_node *node);
unsigned int uts_child(enum uts_tree tree, const struct uts_node *parent, unsigned int index,
		       struct uts_node *node);

#endif
