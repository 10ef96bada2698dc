package text

import "unicode/utf8"

// ClipWidth is the most characters of one line that a search result shows.
const ClipWidth = 500

// Clip returns at most ClipWidth characters of line, around line[from:to]. An
// ellipsis stands for each end that was cut, and U+FFFD for each stray byte.
func Clip(line []byte, from, to int) string {
	if len(line) <= ClipWidth*utf8.UTFMax && utf8.RuneCount(line) <= ClipWidth {
		return Valid(line)
	}
	room := ClipWidth - 2 // for the ellipses
	start, end := from, from
	right := func() {
		if room > 0 && end < len(line) {
			_, size := utf8.DecodeRune(line[end:])
			end += size
			room--
		}
	}
	for room > 0 && end < to {
		right()
	}
	for room > 0 && end-start < len(line) {
		if start > 0 {
			_, size := utf8.DecodeLastRune(line[:start])
			start -= size
			room--
		}
		right()
	}
	clipped := Valid(line[start:end])
	if start > 0 {
		clipped = "…" + clipped
	}
	if end < len(line) {
		clipped += "…"
	}
	return clipped
}

// Valid returns b with U+FFFD in place of each byte that is not UTF-8.
func Valid(b []byte) string {
	if utf8.Valid(b) {
		return string(b)
	}
	return string([]rune(string(b)))
}
