// A service with a steady load and a planted fault: it compiles a pattern for each order, unless it is -fixed.
package main

import (
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	_ "net/http/pprof"
	"regexp"
	"time"
)

const pattern = `^[A-Z]{2,4}-\d{4,12}-(retail|trade|export)-[a-f0-9]{8,32}$`

var fixed = flag.Bool("fixed", false, "compile the pattern once")
var compiled = regexp.MustCompile(pattern)

func acceptOrder(id string) bool {
	if *fixed {
		return compiled.MatchString(id)
	}
	return regexp.MustCompile(pattern).MatchString(id)
}

// How many orders take half of a core before the fix, so that any machine gets enough samples.
func ordersPerTick(tick time.Duration) int {
	fastest := time.Hour
	for i := 0; i < 200; i++ {
		began := time.Now()
		regexp.MustCompile(pattern)
		if took := time.Since(began); took < fastest {
			fastest = took
		}
	}
	return int(tick/fastest/2) + 1
}

// Work that the fix leaves, so that there are samples after it too.
func settle() {
	for began := time.Now(); time.Since(began) < 4*time.Millisecond; {
	}
}

func main() {
	flag.Parse()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	go http.Serve(listener, nil)
	const tick = 47 * time.Millisecond // Out of step with the kernel's clock.
	orders := ordersPerTick(tick)
	fmt.Printf("http://%s/debug/pprof\n", listener.Addr())
	for range time.Tick(tick) {
		settle()
		for i := 0; i < orders; i++ {
			acceptOrder("EU-20240117-trade-9f86d081")
		}
	}
}
