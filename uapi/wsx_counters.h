/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The fields of struct wsx_counters, after cpu; new ones go at the end. Whoever
 * includes this defines the three macros: a count only grows, a level is as of
 * now, and a histogram is WSX_BUCKETS counts.
 */
WSX_COUNT(tasks, "Tasks started");
WSX_COUNT(spawned, "Tasks that its own tasks spawned onto it");
WSX_COUNT(next, "Those of them that went to its next-task slot");
WSX_COUNT(inbox, "Tasks taken from its own inbox");
WSX_COUNT(global, "Tasks taken from the global queue");
WSX_COUNT(stolen_queue, "Tasks taken from the local queues of others");
WSX_COUNT(stolen_inbox, "Tasks taken from the inboxes of others");
WSX_COUNT(stolen_next, "Tasks taken from the next-task slots of others");
WSX_COUNT(steals, "Tries to steal that won at least one task");
WSX_COUNT(shed, "Tasks that it moved to the global queue");
WSX_COUNT(parks, "Times that it parked");
WSX_COUNT(stolen_forks, "Jobs taken from fork stacks and groups");
WSX_COUNT(handoffs, "Times that a spare thread took it over");
WSX_COUNT(polled, "Tasks taken from the poller");
WSX_COUNT(woken, "Tasks taken from the list of woken waiters");
WSX_COUNT(pinned, "Tasks taken that were pinned to it");
WSX_COUNT(weighings, "Times that it recomputed the weights");
WSX_LEVEL(weight, "Its weight, up to 1024");
WSX_LEVEL(latency_us, "Its mean queueing latency over the 10 s before the last weighing");
WSX_LEVEL(retired, "1 while it is out of service");
WSX_LEVEL(local_len, "Tasks in its local queue and slot");
WSX_LEVEL(inbox_len, "Tasks in its inbox");
WSX_LEVEL(pinned_len, "Tasks waiting that are pinned to it");
WSX_LEVEL(threads, "Its worker and spares");
WSX_COUNT(global_takes, "Batches taken from the global queue");
WSX_LEVEL(largest_take, "Tasks in the largest such batch");
WSX_COUNT(steal_tries, "Tries to steal, each of which visits all the others");
WSX_COUNT(steals_empty, "Tries that failed since no victim had a task to spare");
WSX_COUNT(steals_lost, "Tries that saw a queued task and lost the race for it");
WSX_COUNT(overflows, "Times that its full queue shed half");
WSX_COUNT(futile_wakes, "Wake-ups that found nothing");
WSX_COUNT(busy_ns, "Time spent running tasks and taking them");
WSX_COUNT(spin_ns, "Time spent spinning for work");
WSX_COUNT(idle_ns, "Time spent parked");
WSX_COUNT(sleeps, "Handoffs from a task that was asleep");
WSX_COUNT(long_tasks, "Tasks seen to run for 1 ms past a tick while others waited");
WSX_COUNT(long_ns, "The time that those ran past it");
WSX_COUNT(stalls, "Stalls that the watchdog found");
WSX_COUNT(waited_us, "The sum of the sampled queueing latencies");
WSX_HISTOGRAM(waits, "Sampled queueing latencies");
