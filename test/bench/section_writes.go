package main

import (
	"context"
	"slices"
)

// benchWrites compares the three servers on each kind of write.
func benchWrites(ctx context.Context, r *rig, out *report) error {
	var servers [3]*server
	for i, p := range []program{usher, baseline, floor} {
		var err error
		if servers[i], err = r.start(ctx, p, usualCluster); err != nil {
			return err
		}
	}
	rows := [][]string{append(costHeadings("Write", "Server"), "RSS MiB", "CPU ÷ baseline", "CPU ÷ floor")}
	var rss float64
	var admittedCalls int64
	for _, sc := range []scenario{createScenario(), updateScenario(), denialScenario(42), pathsScenario(100)} {
		ours, err := r.contender(servers[0], sc)
		if err != nil {
			return err
		}
		plain, err := r.contender(servers[1], sc)
		if err != nil {
			return err
		}
		least := &contender{server: servers[2], name: sc.name, write: ours.write.forFloor()}
		if err := r.race(ctx, r.connections, ours, plain, least); err != nil {
			return err
		}
		for _, c := range []*contender{ours, plain, least} {
			rows = append(rows, append(costCells(c.turns, sc.name, c.server.program.String()), fixed(slices.Max(c.turns.each(turn.rssMiB)), 0),
				fixed(c.turns.ratio(plain.turns, turn.cpuMicros), 2), fixed(c.turns.ratio(least.turns, turn.cpuMicros), 2)))
		}
		out.atMost("CPU ÷ baseline, "+sc.name, ours.turns.ratio(plain.turns, turn.cpuMicros), 0.25, 3)
		if sc.name == createScenario().name {
			out.atMost("CPU ÷ floor, "+sc.name+" (stretch)", ours.turns.ratio(least.turns, turn.cpuMicros), 2.5, 2)
		}
		rss = max(rss, slices.Max(ours.turns.each(turn.rssMiB)))
		if _, calls := ours.turns.totals(); sc.missing == "" {
			admittedCalls += calls
		}
	}
	peak, err := servers[0].memory(peakRSS)
	if err != nil {
		return err
	}
	out.text("## Cost of a write")
	out.text("%d Services and %d Ingresses from a list/watch stub; %d TLS keep-alive connections. RSS is the highest at the end of a turn.",
		usualCluster.Services, usualCluster.Ingresses, r.connections)
	out.table(rows)
	// The kernel updates its high-water mark lazily, so a sample can be above it.
	out.atMost("Peak RSS under load at 10,000 Services, MiB", max(peak, rss), 64, 1)
	out.atMost("API calls of all admitted writes", float64(admittedCalls), 0, 0)
	return nil
}
