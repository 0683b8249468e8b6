// SPDX-License-Identifier: GPL-2.0-only
//! Usage: peer-tokio channel MESSAGES tokio|tokio_one_thread

use std::time::Instant;
use tokio::runtime::Builder;
use tokio::sync::mpsc::{channel, Receiver, Sender};

const PAIRS: usize = 1000;

/// Receives a number and sends the next; returns the last that it sent.
async fn play(mut own: Receiver<usize>, partner: Sender<usize>, turns: usize) -> usize {
    let mut next = 0;
    for _ in 0..turns {
        next = own.recv().await.unwrap() + 1;
        // The last one may find the partner gone.
        let _ = partner.try_send(next);
    }
    next
}

async fn ping_pong(messages: usize) -> usize {
    let turns = messages / (2 * PAIRS);
    let mut players = Vec::with_capacity(PAIRS);
    for _ in 0..PAIRS {
        let ((to_a, a), (to_b, b)) = (channel(1), channel(1));
        to_b.try_send(0).unwrap();
        players.push(tokio::spawn(play(a, to_b, turns)));
        tokio::spawn(play(b, to_a, turns));
    }
    let mut sum = 0;
    for player in players {
        sum += player.await.unwrap();
    }
    sum
}

fn main() {
    let args: Vec<String> = std::env::args().collect();
    let messages: usize = args[2].parse().unwrap();
    let runtime = match args[3].as_str() {
        "tokio" => Builder::new_multi_thread().build(),
        _ => Builder::new_current_thread().build(),
    }
    .unwrap();
    let run = |messages| runtime.block_on(runtime.spawn(ping_pong(messages))).unwrap();
    run(messages / 4);
    let start = Instant::now();
    let sum = run(messages);
    println!("{} {}", sum, start.elapsed().as_nanos());
}
