package gateway

import "strings"

// covers reports whether every host of one hostname is among those of another. "*.x" covers any depth below x, but not x.
func covers(wide, narrow string) bool {
	return wide == "" || wide == narrow || strings.HasPrefix(wide, "*.") && strings.HasSuffix(narrow, wide[1:])
}

// Meet returns the hosts that two hostnames share. An empty one stands for all.
func Meet(a, b string) (shared string, ok bool) {
	if covers(a, b) {
		return b, true
	}
	return a, covers(b, a)
}

// Covering returns each hostname that covers this one, from itself to the empty one.
func Covering(hostname string) []string {
	if hostname == "" {
		return []string{""}
	}
	all := append(make([]string, 0, 5), hostname)
	for rest, more := strings.TrimPrefix(hostname, "*."), true; more; {
		if _, rest, more = strings.Cut(rest, "."); more {
			all = append(all, "*."+rest)
		}
	}
	return append(all, "")
}
