// SPDX-License-Identifier: GPL-2.0-only
//! The workloads of wsx.c on Tokio. A third argument tokio_one_thread picks its simpler scheduler.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};
use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;
use tokio::task::yield_now;

static UNFINISHED: AtomicUsize = AtomicUsize::new(0);

fn finish(caller: &Thread) {
    if UNFINISHED.fetch_sub(1, Ordering::AcqRel) == 1 {
        caller.unpark();
    }
}

async fn stall() {
    loop {
        let start = Instant::now();
        while start.elapsed() < Duration::from_micros(10) {}
        yield_now().await;
    }
}

fn link(left: usize, caller: &'static Thread) {
    if left == 1 {
        finish(caller);
    } else {
        tokio::spawn(async move { link(left - 1, caller) });
    }
}

async fn pinger(caller: &'static Thread) {
    let ((ping, pinged), (pong, ponged)) = (oneshot::channel(), oneshot::channel());
    tokio::spawn(async move { pong.send(pinged.await.unwrap()).unwrap() });
    ping.send(()).unwrap();
    ponged.await.unwrap();
    finish(caller);
}

/// Returns the units of work.
fn call(runtime: &Handle, name: &str, caller: &'static Thread) -> usize {
    let (tasks, units) = match name {
        "pingpong" => (1000, 1000),
        "yield" => (200, 200 * 1000),
        "chain" => (1, 1000),
        _ => (10000, 10000),
    };
    UNFINISHED.store(tasks, Ordering::Release);
    match name {
        "pingpong" => drop(runtime.spawn(async move {
            (0..tasks).for_each(|_| drop(tokio::spawn(pinger(caller))));
        })),
        "yield" => (0..tasks).for_each(|_| {
            runtime.spawn(async move {
                for _ in 1..1000 {
                    yield_now().await;
                }
                finish(caller);
            });
        }),
        "chain" => drop(runtime.spawn(async move { link(units, caller) })),
        _ => (0..tasks).for_each(|_| drop(runtime.spawn(async move { finish(caller) }))),
    }
    while UNFINISHED.load(Ordering::Acquire) > 0 {
        thread::park();
    }
    units
}

fn main() {
    let args: Vec<String> = std::env::args().collect();
    let (name, wanted): (&str, usize) = (&args[1], args[2].parse().unwrap());
    let runtime = match args[3].as_str() {
        "tokio" => Builder::new_multi_thread().build(),
        _ => Builder::new_current_thread().build(),
    }
    .unwrap();
    let handle = runtime.handle().clone();
    let caller: &'static Thread = Box::leak(Box::new(thread::current()));
    thread::spawn(move || runtime.block_on(std::future::pending::<()>()));
    if name == "busy" {
        for _ in 0..2 * thread::available_parallelism().unwrap().get() {
            handle.spawn(stall());
        }
    }
    let mut units = 0;
    while units < wanted / 4 {
        units += call(&handle, name, caller);
    }
    let (mut units, mut times) = (0, vec![Instant::now()]);
    while units < wanted {
        units += call(&handle, name, caller);
        times.push(Instant::now());
    }
    print!("{} {}", units, (times[times.len() - 1] - times[0]).as_nanos());
    times.windows(2).for_each(|call| print!(" {}", (call[1] - call[0]).as_nanos()));
    println!();
}
