// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: fork-wsx fib30|fib35|skynet|T1|T3 [serial|continued]
 *
 * "serial" runs a plain recursion on every processor at once, and divides by their number.
 * "continued" searches a tree with continuations in place of joins.
 */

#include <stdio.h>
#include <string.h>

#include "host/host.h"
#include "tools/native/native.h"
#include "tools/workloads/workloads.h"

static enum uts_tree tree;
static long processors;
static bool continued;

static s64 count_nodes(const struct uts_node *node, unsigned int children)
{
	struct uts_node child;
	s64 nodes = 1;

	while (children--)
		nodes += count_nodes(&child, uts_child(tree, node, children, &child));
	return nodes;
}

static void *search_serially(void *answer)
{
	struct uts_node root;

	*(s64 *)answer = count_nodes(&root, uts_root(tree, &root));
	return NULL;
}

static s64 run_serial(void)
{
	pthread_t threads[processors];
	s64 answers[processors], sum = 0;

	for (int i = 0; i < processors; i++)
		pthread_create(&threads[i], NULL, search_serially, &answers[i]);
	for (int i = 0; i < processors; i++) {
		pthread_join(threads[i], NULL);
		sum += answers[i];
	}
	return sum / processors;
}

static s64 run(struct wsx_executor *ex, const char *name)
{
	if (!strncmp(name, "fib", 3))
		return run_fib(ex, name[4] == '5' ? 35 : 30);
	if (!strcmp(name, "skynet"))
		return run_skynet(ex, 1000000);
	tree = strcmp(name, "T1") ? UTS_T3 : UTS_T1;
	if (!ex)
		return run_serial();
	if (continued)
		return run_uts(ex, &(struct uts_search){ .tree = tree });
	return run_uts_joined(ex, tree);
}

int main(int argc, char **argv)
{
	struct wsx_executor *ex = NULL;
	s64 answer;
	u64 start;

	processors = sysconf(_SC_NPROCESSORS_ONLN);
	continued = argc > 2 && !strcmp(argv[2], "continued");
	if (argc < 3 || continued)
		ex = wsx_native_create(processors, 0);
	run(ex, argv[1]);
	start = wsx_host_clock();
	answer = run(ex, argv[1]);
	printf("%lld %llu\n", (long long)answer,
	       (unsigned long long)(wsx_host_clock() - start) / (ex ? 1 : processors));
}
