package wire

import (
	"bytes"
	"fmt"
	"io"
)

// ErrTooLong reports a message of more than MaxBytes.
var ErrTooLong = fmt.Errorf("the message is larger than %d MiB", MaxBytes>>20)

const (
	smallBuffer = 16 << 10
	// edgeBytes is how much of each end of an overlong line is kept.
	edgeBytes = 4 << 10
)

// Reader splits a stream into lines of bounded length.
type Reader struct {
	src   io.Reader
	small []byte
	// buf[start:] has been read and not returned.
	buf   []byte
	start int
	err   error
	// lastLarge sizes the next large buffer, which spares most regrowing.
	lastLarge int
}

// NewReader returns a Reader of src.
func NewReader(src io.Reader) *Reader {
	small := make([]byte, 0, smallBuffer)
	return &Reader{src: src, small: small, buf: small}
}

// Next returns the next line that is not blank, which is the caller's to keep.
// For an overlong line it returns ErrTooLong and a short stand-in that has the
// same id, if one could be found; the line after it can still be read.
func (r *Reader) Next() ([]byte, error) {
	for {
		line, err := r.line()
		line = bytes.TrimPrefix(line, []byte("\ufeff"))
		if err != nil || len(trim(line)) > 0 {
			return line, err
		}
	}
}

func (r *Reader) line() ([]byte, error) {
	for scanned := 0; ; {
		pending := r.buf[r.start:]
		if i := bytes.IndexByte(pending[scanned:], '\n'); i >= 0 {
			return r.take(scanned+i, 1)
		}
		scanned = len(pending)
		switch {
		case scanned > MaxBytes+len("\r"):
			return r.skipLine()
		case r.err != nil && scanned > 0:
			return r.take(scanned, 0)
		case r.err != nil:
			return nil, r.err
		}
		r.fill()
	}
}

func (r *Reader) take(length, separator int) ([]byte, error) {
	line := bytes.TrimSuffix(r.buf[r.start:r.start+length:r.start+length], []byte("\r"))
	r.start += length + separator
	if len(line) < smallBuffer {
		ReleaseSoon(len(line))
		return bytes.Clone(line), nil
	}
	// The large buffer goes with its line.
	r.buf, r.start, r.lastLarge = append(r.small, r.buf[r.start:]...), 0, len(line)
	ReleaseSoon(len(line))
	if len(line) > MaxBytes {
		return standIn(line, line), ErrTooLong
	}
	return line, nil
}

func (r *Reader) fill() {
	pending := r.buf[r.start:]
	switch {
	case len(pending) < smallBuffer && r.start > 0:
		r.buf, r.start = append(r.small, pending...), 0
	case len(r.buf) == cap(r.buf):
		size := max(4*len(pending), min(r.lastLarge, 4<<20)+smallBuffer)
		r.buf, r.start = append(make([]byte, 0, min(size, MaxBytes+smallBuffer)), pending...), 0
	}
	var n int
	n, r.err = r.src.Read(r.buf[len(r.buf):cap(r.buf)])
	r.buf = r.buf[:len(r.buf)+n]
}

func (r *Reader) skipLine() ([]byte, error) {
	head := bytes.Clone(r.buf[r.start:][:edgeBytes])
	ReleaseSoon(MaxBytes)
	for {
		if i := bytes.IndexByte(r.buf[r.start:], '\n'); i >= 0 {
			tail := r.buf[r.start : r.start+i]
			r.start += i + 1
			return standIn(head, tail), ErrTooLong
		}
		if r.err != nil {
			r.buf, r.start = r.small, 0
			return nil, r.err
		}
		r.start = max(r.start, len(r.buf)-edgeBytes)
		r.fill()
	}
}

// standIn makes a request without params of an overlong request, and an error
// of an overlong reply.
func standIn(head, tail []byte) []byte {
	m := Salvage(head[:edgeBytes], tail)
	switch {
	case m.Method != "":
		return Request(m.ID, m.Method, nil).Bytes()
	case m.IsReply():
		return Failure(m.ID, Errorf(CodeInternal, "the reply was dropped: %v", ErrTooLong).Bytes()).Bytes()
	case m.ID != nil:
		return Request(m.ID, "unknown", nil).Bytes()
	}
	return nil
}
