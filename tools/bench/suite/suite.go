// SPDX-License-Identifier: GPL-2.0-only

// The workloads of wsx.c on goroutines. A third argument go_one_thread sets GOMAXPROCS to 1.
package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"sync/atomic"
	"time"
)

var (
	unfinished int32
	finished   = make(chan struct{}, 1)
)

func finish() {
	if atomic.AddInt32(&unfinished, -1) == 0 {
		finished <- struct{}{}
	}
}

func stall() {
	for {
		for start := time.Now(); time.Since(start) < 10*time.Microsecond; {
		}
		runtime.Gosched()
	}
}

func yield() {
	for i := 1; i < 1000; i++ {
		runtime.Gosched()
	}
	finish()
}

func link(left int) {
	if left == 1 {
		finish()
	} else {
		go link(left - 1)
	}
}

func pinger() {
	ping, pong := make(chan struct{}, 1), make(chan struct{}, 1)
	go func() { pong <- <-ping }()
	ping <- struct{}{}
	<-pong
	finish()
}

func spawn(count int, task func()) {
	atomic.StoreInt32(&unfinished, int32(count))
	for i := 0; i < count; i++ {
		go task()
	}
}

// Returns the units of work.
func call(name string) int {
	defer func() { <-finished }()
	switch name {
	case "pingpong":
		go spawn(1000, pinger)
		return 1000
	case "yield":
		spawn(200, yield)
		return 200 * 1000
	case "chain":
		spawn(1, func() { link(1000) })
		return 1000
	}
	spawn(10000, finish)
	return 10000
}

func main() {
	name := os.Args[1]
	wanted, _ := strconv.Atoi(os.Args[2])
	debug.SetGCPercent(1600)
	for i := 0; name == "busy" && i < 2*runtime.NumCPU(); i++ {
		go stall()
	}
	if os.Args[3] == "go_one_thread" {
		runtime.GOMAXPROCS(1)
	}
	for units := 0; units < wanted/4; {
		units += call(name)
	}
	units, times := 0, append(make([]time.Time, 0, 1000), time.Now())
	for units < wanted {
		units += call(name)
		times = append(times, time.Now())
	}
	fmt.Print(units, times[len(times)-1].Sub(times[0]).Nanoseconds())
	for i, end := range times[1:] {
		fmt.Print(" ", end.Sub(times[i]).Nanoseconds())
	}
}
