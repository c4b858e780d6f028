package finding

import (
	"iter"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the candidate that typed is most likely a slip for, or ""
// when none is close. Of equally close ones it returns the first by name.
func Nearest(typed string, candidates iter.Seq[string]) string {
	limit := min(max(len(typed)/3, 1), 3)
	letters := countLetters(typed)
	best, bestDistance := "", limit+1
	for candidate := range candidates {
		if candidate == typed || max(len(candidate)-len(typed), len(typed)-len(candidate)) > limit {
			continue
		}
		// An edit changes at most two letter counts, which rules out most
		// candidates far more cheaply than the edit distance does.
		differing := letters.differ(candidate)
		if differing > 2*min(limit, bestDistance) {
			continue
		}
		distance := levenshtein.ComputeDistance(typed, candidate)
		if distance == 2 && differing == 0 {
			distance = 1 // two swapped letters are one slip
		}
		if distance < bestDistance || distance == bestDistance && candidate < best {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

// Closest returns the candidate at the least edit distance, however far that is.
func Closest(typed string, candidates iter.Seq[string]) string {
	typed = typed[:min(len(typed), maxValue)]
	best, bestDistance := "", 0
	for candidate := range candidates {
		if distance := levenshtein.ComputeDistance(typed, candidate); best == "" || distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

// letterCounts folds bytes into 64 classes; a collision only weakens the filter.
type letterCounts [64]int16

func countLetters(text string) letterCounts {
	var counts letterCounts
	for i := range len(text) {
		counts[text[i]%64]++
	}
	return counts
}

func (c letterCounts) differ(text string) int {
	for i := range len(text) {
		c[text[i]%64]--
	}
	total := 0
	for _, n := range c {
		total += int(max(n, -n))
	}
	return total
}
