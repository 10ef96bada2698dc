package index

import (
	"encoding/binary"
	"io"
)

// decoder reads the fields of a file. After an error it returns zeros.
type decoder struct {
	in      io.Reader
	err     error
	scratch [8]byte
}

func (d *decoder) fill(p []byte) bool {
	if d.err == nil {
		_, d.err = io.ReadFull(d.in, p)
	}
	return d.err == nil
}

func (d *decoder) number() uint64 {
	if !d.fill(d.scratch[:]) {
		return 0
	}
	return binary.NativeEndian.Uint64(d.scratch[:])
}

// upTo reads a number that has a limit, which keeps a damaged length from being allocated.
func (d *decoder) upTo(limit int) int {
	n := d.number()
	if n > uint64(limit) {
		d.err = errCorrupt
		return 0
	}
	return int(n)
}

func (d *decoder) text() string {
	p := make([]byte, d.upTo(maxPath))
	if !d.fill(p) {
		return ""
	}
	return string(p)
}

// root reads the start of a file, and returns "" if it is not of this version.
func (d *decoder) root() string {
	start := make([]byte, len(magic()))
	if !d.fill(start) || string(start) != magic() {
		return ""
	}
	return d.text()
}
