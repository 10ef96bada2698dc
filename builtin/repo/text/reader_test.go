package text_test

import (
	"bytes"
	"io"
	"testing"

	"contextd/builtin/repo/text"
)

// endless repeats a pattern without holding the result.
type endless []byte

func (e endless) Read(p []byte) (int, error) { return copy(p, e), nil }

func TestBlocksStaySmallHoweverLargeTheFile(t *testing.T) {
	t.Parallel()
	const size = 4 * text.MaxLine
	for line, most := range map[string]int{"a line of a log\n": 1 << 20, "no line end ever": text.MaxLine} {
		var r text.Reader
		r.Reset(io.LimitReader(endless(bytes.Repeat([]byte(line), 4096)), size))
		total := 0
		for last := false; !last; {
			block, err := r.Next()
			if err != nil || cap(block.Data) > most {
				t.Fatalf("%q: a block of %d bytes, %v", line, cap(block.Data), err)
			}
			total, last = total+len(block.Data)-block.Repeat, block.Last
		}
		if total != size {
			t.Errorf("%q: read %d bytes of %d", line, total, size)
		}
	}
}
