// SPDX-License-Identifier: GPL-2.0-only

// Usage: peer-go channel MESSAGES | echo PORT
package main

import (
	"fmt"
	"log"
	"net"
	"os"
	"runtime/debug"
	"strconv"
	"time"
)

const pairs = 1000

// Receives a number and sends the next, then reports the last that it sent.
func play(own, partner chan int, turns int, results chan int) {
	next := 0
	for ; turns > 0; turns-- {
		next = <-own + 1
		partner <- next
	}
	if results != nil {
		results <- next
	}
}

func pingPong(messages int) (sum int) {
	results := make(chan int, pairs)
	for i := 0; i < pairs; i++ {
		a, b := make(chan int, 1), make(chan int, 1)
		go play(a, b, messages/(2*pairs), results)
		go play(b, a, messages/(2*pairs), nil)
		b <- 0
	}
	for i := 0; i < pairs; i++ {
		sum += <-results
	}
	return sum
}

func echo(conn net.Conn) {
	defer conn.Close()
	data := make([]byte, 1024)
	for {
		n, err := conn.Read(data)
		if err == nil {
			_, err = conn.Write(data[:n])
		}
		if err != nil {
			return
		}
	}
}

func serve(port string) error {
	listener, err := net.Listen("tcp", "127.0.0.1:"+port)
	for err == nil {
		var conn net.Conn
		if conn, err = listener.Accept(); err == nil {
			go echo(conn)
		}
	}
	return err
}

func main() {
	debug.SetGCPercent(1600)
	if os.Args[1] == "echo" {
		log.Fatal(serve(os.Args[2]))
	}
	messages, _ := strconv.Atoi(os.Args[2])
	pingPong(messages / 4)
	start := time.Now()
	sum := pingPong(messages)
	fmt.Println(sum, time.Since(start).Nanoseconds())
}
