package diag

import "strings"

// Closest returns the candidate that word is most likely a typo of, or "".
// Case is ignored, and the first of several equally close candidates wins.
func Closest(word string, candidates []string) string {
	best, bestDistance := "", min(len(word)/4+1, 3)+1
	for _, candidate := range candidates {
		if max(len(word)-len(candidate), len(candidate)-len(word)) >= bestDistance {
			continue
		}
		if d := Distance(strings.ToLower(word), strings.ToLower(candidate)); d < bestDistance {
			best, bestDistance = candidate, d
		}
	}
	return best
}

// Hint ends a message about an unknown word: with the closest candidate if
// there is one, else with all of them.
func Hint(word string, candidates []string) string {
	if closest := Closest(word, candidates); closest != "" {
		return "did you mean `" + closest + "`?"
	}
	return "use one of " + strings.Join(candidates, ", ")
}

// Distance counts the insertions, deletions, substitutions and swaps of
// neighbouring bytes that turn a into b.
func Distance(a, b string) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, previous, row = previous, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			substitution := previous[j-1]
			if a[i-1] != b[j-1] {
				substitution++
			}
			row[j] = min(previous[j]+1, row[j-1]+1, substitution)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}
