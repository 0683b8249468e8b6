// SPDX-License-Identifier: GPL-2.0-only

// The fib and skynet of wsx.c on goroutines.
package main

import (
	"fmt"
	"os"
	"runtime/debug"
	"sync"
	"time"
)

func fib(n int64) int64 {
	if n < 2 {
		return n
	}
	var other int64
	var done sync.WaitGroup
	done.Add(1)
	go func() { other = fib(n - 2); done.Done() }()
	own := fib(n - 1)
	done.Wait()
	return own + other
}

func skynet(first, size int64) (sum int64) {
	if size == 1 {
		return first
	}
	var parts [10]int64
	var done sync.WaitGroup
	done.Add(10)
	for i := int64(0); i < 10; i++ {
		go func(i int64) { parts[i] = skynet(first+i*(size/10), size/10); done.Done() }(i)
	}
	done.Wait()
	for _, part := range parts {
		sum += part
	}
	return sum
}

func run() int64 {
	if os.Args[1] == "skynet" {
		return skynet(0, 1000000)
	}
	return fib(30)
}

func main() {
	// Collect seldom.
	debug.SetGCPercent(1600)
	run()
	start := time.Now()
	answer := run()
	fmt.Println(answer, time.Since(start).Nanoseconds())
}
