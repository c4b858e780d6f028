package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// contender is a server under one scenario.
type contender struct {
	server *server
	name   string
	write  *write
	turns  turns
	// pause is the wait after each write, in which the server falls idle.
	pause time.Duration
}

func (r *rig) contender(s *server, sc scenario) (*contender, error) {
	w, err := r.prepare(s, sc)
	return &contender{server: s, name: sc.name, write: w}, err
}

// roundRobin gives each of count parties one turn a round, so that a drift in
// the machine's speed hits them alike. Round 0 warms up and is not to be kept.
// The first party changes, so that none always follows the same other.
func (r *rig) roundRobin(count int, take func(party int, keep bool) error) error {
	for round := range r.rounds + 1 {
		for i := range count {
			if err := take((round+i)%count, round > 0); err != nil {
				return err
			}
		}
	}
	return nil
}

// race fills in the contenders' turns.
func (r *rig) race(ctx context.Context, connections int, contenders ...*contender) error {
	return r.roundRobin(len(contenders), func(i int, keep bool) error {
		c := contenders[i]
		measured, err := r.load(ctx, c, connections, r.turn)
		if keep {
			c.turns = append(c.turns, measured)
		}
		return err
	})
}

// load keeps one write in flight on each connection. Handshakes are not measured.
func (r *rig) load(ctx context.Context, c *contender, connections int, length time.Duration) (turn, error) {
	s := c.server
	conns := make([]*conn, connections)
	for i := range conns {
		var err error
		if conns[i], err = dial(s.address, r.tls); err != nil {
			return turn{}, err
		}
		defer conns[i].close()
	}
	// The server ends its side of a handshake after the client does; an answer shows that it has.
	if _, err := drive(ctx, c, conns, 0); err != nil {
		return turn{}, err
	}
	calls := s.apiCalls()
	before, err := s.cpuTime()
	if err != nil {
		return turn{}, err
	}
	latencies, err := drive(ctx, c, conns, length)
	if err != nil {
		return turn{}, err
	}
	after, cpuErr := s.cpuTime()
	rss, rssErr := s.memory(currentRSS)
	measured := turnOf(latencies)
	measured.cpu, measured.rss, measured.apiCalls = after-before, rss, s.apiCalls()-calls
	return measured, errors.Join(cpuErr, rssErr)
}

// drive returns the latency of each write. Every connection makes at least one.
func drive(ctx context.Context, c *contender, conns []*conn, length time.Duration) ([]time.Duration, error) {
	latencies := make([][]time.Duration, len(conns))
	group, ctx := errgroup.WithContext(ctx)
	end := time.Now().Add(length)
	for i, connection := range conns {
		group.Go(func() error {
			var uid []byte
			for ctx.Err() == nil {
				uid = fmt.Appendf(uid[:0], "%08x-%04x-4000-8000-%012x", uint32(end.UnixNano()), uint16(i), len(latencies[i])+1)
				began := time.Now()
				if err := c.write.perform(connection, uid); err != nil {
					return fmt.Errorf("%s, %s: %w", c.server.program, c.name, err)
				}
				done := time.Now()
				if latencies[i] = append(latencies[i], done.Sub(began)); !done.Before(end) {
					return nil
				}
				time.Sleep(c.pause)
			}
			return ctx.Err()
		})
	}
	err := group.Wait()
	return slices.Concat(latencies...), err
}
