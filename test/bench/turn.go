package main

import (
	"slices"
	"time"
)

// turn is what one server did in one round.
type turn struct {
	writes   int
	p50, p99 time.Duration
	cpu      time.Duration
	// rss is in MiB, at the end of the turn.
	rss      float64
	apiCalls int64
}

// turnOf sorts latencies, of which there must be one at least.
func turnOf(latencies []time.Duration) turn {
	slices.Sort(latencies)
	rank := func(percent int) time.Duration { return latencies[(len(latencies)*percent+99)/100-1] }
	return turn{writes: len(latencies), p50: rank(50), p99: rank(99)}
}

func (t turn) cpuMicros() float64 { return t.cpu.Seconds() * 1e6 / float64(t.writes) }
func (t turn) p50Millis() float64 { return t.p50.Seconds() * 1e3 }
func (t turn) p99Millis() float64 { return t.p99.Seconds() * 1e3 }
func (t turn) rssMiB() float64    { return t.rss }

// turns are in the order of their rounds.
type turns []turn

func (ts turns) each(figure func(turn) float64) []float64 {
	values := make([]float64, len(ts))
	for i, t := range ts {
		values[i] = figure(t)
	}
	return values
}

func (ts turns) median(figure func(turn) float64) float64 { return median(ts.each(figure)) }

// ratio divides within each round before it takes the median, which cancels drift between rounds.
func (ts turns) ratio(other turns, figure func(turn) float64) float64 {
	values := ts.each(figure)
	for i := range values {
		values[i] /= figure(other[i])
	}
	return median(values)
}

func (ts turns) totals() (writes int, apiCalls int64) {
	for _, t := range ts {
		writes, apiCalls = writes+t.writes, apiCalls+t.apiCalls
	}
	return writes, apiCalls
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
