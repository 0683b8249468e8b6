// SPDX-License-Identifier: GPL-2.0-only
// The workloads of wsx.c on oneTBB.

#include <chrono>
#include <cstdio>
#include <functional>
#include <string>
#include <tbb/tbb.h>

extern "C" {
#include "uts_tree.h"
}

// The sum of f over [from, to), with a task for each index.
template <typename F> static long sum(long from, long to, const F &f)
{
	long left, right, middle = (from + to) / 2;

	if (to - from < 2)
		return from < to ? f(from) : 0;
	tbb::parallel_invoke([&] { left = sum(from, middle, f); },
			     [&] { right = sum(middle, to, f); });
	return left + right;
}

static long fib(long n)
{
	long a, b;

	if (n < 2)
		return n;
	tbb::parallel_invoke([&] { a = fib(n - 1); }, [&] { b = fib(n - 2); });
	return a + b;
}

static long skynet(long first, long size)
{
	if (size == 1)
		return first;
	return sum(0, 10, [=](long i) { return skynet(first + i * (size / 10), size / 10); });
}

static long uts(uts_tree tree, const uts_node &node, unsigned int children)
{
	return 1 + sum(0, children, [&](long i) {
		uts_node child;

		return uts(tree, child, uts_child(tree, &node, i, &child));
	});
}

static long run(const std::string &name)
{
	uts_tree tree = name == "T1" ? UTS_T1 : UTS_T3;
	uts_node root;

	if (name == "fib35")
		return fib(35);
	if (name == "skynet")
		return skynet(0, 1000000);
	return uts(tree, root, uts_root(tree, &root));
}

int main(int, char **argv)
{
	tbb::global_control stack(tbb::global_control::thread_stack_size, 64 << 20);

	run(argv[1]);
	auto start = std::chrono::steady_clock::now();
	long answer = run(argv[1]);
	std::chrono::nanoseconds took = std::chrono::steady_clock::now() - start;

	std::printf("%ld %ld\n", answer, (long)took.count());
}
