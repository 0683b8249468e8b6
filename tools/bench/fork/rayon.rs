// SPDX-License-Identifier: GPL-2.0-only
//! The workloads of wsx.c on Rayon.

use std::time::Instant;

#[repr(C)]
#[derive(Default)]
struct Node {
    state: [u32; 5],
    depth: u32,
}

extern "C" {
    fn uts_root(tree: u32, node: &mut Node) -> u32;
    fn uts_child(tree: u32, parent: &Node, index: u32, node: &mut Node) -> u32;
}

/// The sum of `f` over `from..to`, with a task for each index.
fn sum(from: u64, to: u64, f: &(impl Fn(u64) -> u64 + Sync)) -> u64 {
    if to - from < 2 {
        return if from < to { f(from) } else { 0 };
    }
    let middle = (from + to) / 2;
    let (left, right) = rayon::join(|| sum(from, middle, f), || sum(middle, to, f));
    left + right
}

fn fib(n: u64) -> u64 {
    if n < 2 {
        return n;
    }
    let (a, b) = rayon::join(|| fib(n - 1), || fib(n - 2));
    a + b
}

fn skynet(first: u64, size: u64) -> u64 {
    if size == 1 {
        return first;
    }
    sum(0, 10, &|i| skynet(first + i * (size / 10), size / 10))
}

fn uts(tree: u32, node: &Node, children: u32) -> u64 {
    1 + sum(0, children.into(), &|i| {
        let mut child = Node::default();
        let count = unsafe { uts_child(tree, node, i as u32, &mut child) };
        uts(tree, &child, count)
    })
}

fn run(name: &str) -> u64 {
    match name {
        "fib35" => fib(35),
        "skynet" => skynet(0, 1_000_000),
        _ => {
            let (tree, mut root) = (u32::from(name != "T1"), Node::default());
            let count = unsafe { uts_root(tree, &mut root) };
            uts(tree, &root, count)
        }
    }
}

fn main() {
    let name = std::env::args().nth(1).unwrap();
    let pool = rayon::ThreadPoolBuilder::new().stack_size(64 << 20).build().unwrap();
    pool.install(|| {
        run(&name);
        let start = Instant::now();
        let answer = run(&name);
        println!("{} {}", answer, start.elapsed().as_nanos());
    });
}
