package tool

import (
	"bytes"
	"encoding/json"
	"io"
	"unicode/utf8"
)

// JSON encodes v compactly, and leaves <, > and & readable.
func JSON(v any) []byte {
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic(err) // results hold only strings, numbers and booleans
	}
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n"))
}

// List builds one page of a JSON array.
type List struct {
	Limit int // the array stays under this many bytes
	Max   int // and has at most this many entries, unless 0
	Skip  int // entries to pass over first

	Len  int  // entries taken
	Cut  bool // an entry was refused
	body []byte
}

// Add reports false once the page is full. It never refuses the first entry,
// or paging could not go on.
func (l *List) Add(entry any) bool {
	if l.Skip > 0 {
		l.Skip--
		return true
	}
	return l.AddJSON(JSON(entry))
}

// AddJSON is Add for an entry that is already encoded and is not to be skipped.
func (l *List) AddJSON(entry []byte) bool {
	if l.Len > 0 {
		if l.Cut = l.Cut || l.Len == l.Max || len(l.body)+len(entry)+len("[,]") >= l.Limit; l.Cut {
			return false
		}
		l.body = append(l.body, ',')
	}
	l.body = append(l.body, entry...)
	l.Len++
	return true
}

func (l *List) String() string { return "[" + string(l.body) + "]" }

// TextPage returns as much of r as stays under limit once its stray bytes have
// become U+FFFD. It ends with a whole line, unless the first one is too long.
func TextPage(r io.Reader, limit int) (page []byte, cut bool, err error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit+utf8.UTFMax)))
	if err != nil {
		return nil, false, err
	}
	end := 0
	for size := 0; end < len(data); {
		char, width := utf8.DecodeRune(data[end:])
		if size += utf8.RuneLen(char); size >= limit {
			if line := bytes.LastIndexByte(data[:end], '\n'); line >= 0 {
				end = line + 1
			}
			return data[:end], true, nil
		}
		end += width
	}
	return data, false, nil
}
