package index

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"contextd/builtin/repo/sieve"
	"contextd/builtin/repo/tree"
)

const (
	extension = ".index"
	maxPath   = 64 << 10
	// unusedFor is how long an index outlasts the last start of its server.
	unusedFor = 90 * 24 * time.Hour
)

var errCorrupt = errors.New("corrupt index file")

// record is the saved filter of one file.
type record struct {
	path   string
	stamp  tree.Stamp
	filter sieve.Filter
}

// store is the file that keeps one root's filters. docs/repo-tools.md gives its format.
type store struct {
	dir, path, root string
}

// newStore returns nil if there is no cache folder, or none outside the root.
func newStore(cacheDir, root string) *store {
	if cacheDir == "" {
		return nil
	}
	dir, err := filepath.Abs(filepath.Join(cacheDir, "index"))
	if err != nil {
		return nil
	}
	for above := dir; above != filepath.Dir(above); above = filepath.Dir(above) {
		if real, err := filepath.EvalSymlinks(above); err == nil {
			if _, inside := tree.Within(root, real); inside {
				return nil
			}
			break
		}
	}
	name := sha256.Sum256([]byte(root))
	return &store{dir: dir, path: filepath.Join(dir, fmt.Sprintf("%x%s", name[:16], extension)), root: root}
}

func magic() string { return fmt.Sprintf("contextd index %d\n", sieve.Version) }

// save replaces the file in one step. It need not sync: a crash can only leave
// a file that fails its checksum.
func (s *store) save(records []record) error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(s.dir, "*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	sum := crc32.NewIEEE()
	out := bufio.NewWriterSize(io.MultiWriter(f, sum), 256<<10)
	le := binary.LittleEndian
	head := append(le.AppendUint64([]byte(magic()), uint64(len(s.root))), s.root...)
	_, _ = out.Write(le.AppendUint64(head, uint64(len(records)))) // Flush reports any error
	for _, r := range records {
		head = append(le.AppendUint64(head[:0], uint64(len(r.path))), r.path...)
		for _, n := range []uint64{uint64(r.stamp.Size), r.stamp.Inode, uint64(r.stamp.Modified), uint64(r.stamp.Changed), uint64(len(r.filter))} {
			head = le.AppendUint64(head, n)
		}
		_, _ = out.Write(head)
		_, _ = out.Write(r.filter)
	}
	if err := errors.Join(out.Flush(), binary.Write(f, le, sum.Sum32()), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), s.path)
}

// load returns the saved records, in path order. A file that is damaged, of
// another version or over the cap is removed, and the filters are made anew.
func (s *store) load(maxBytes int) []record {
	f, err := os.Open(s.path)
	if err != nil {
		return nil
	}
	records, err := s.read(f, maxBytes)
	_ = f.Close()
	if err != nil {
		_ = os.Remove(s.path)
		return nil
	}
	_ = os.Chtimes(s.path, time.Time{}, time.Now()) // it is in use
	return records
}

func (s *store) read(f *os.File, maxBytes int) ([]record, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	sum := crc32.NewIEEE()
	in := &decoder{in: bufio.NewReaderSize(io.TeeReader(io.LimitReader(f, info.Size()-crc32.Size), sum), 256<<10)}
	if in.root() != s.root {
		return nil, errCorrupt
	}
	var records []record
	for n := in.number(); n > 0 && in.err == nil; n-- {
		r := record{path: string(in.bytes(maxPath))}
		r.stamp = tree.Stamp{Size: int64(in.number()), Inode: in.number(), Modified: int64(in.number()), Changed: int64(in.number())}
		r.filter = in.bytes(min(sieve.MaxFilter, maxBytes))
		maxBytes -= len(r.filter)
		records = append(records, r)
	}
	var want uint32
	if in.err != nil || binary.Read(f, binary.LittleEndian, &want) != nil || want != sum.Sum32() {
		return nil, errCorrupt
	}
	return records, nil
}

// prune removes the files of roots that are gone or long unused, of other
// versions, and of saves that were cut short.
func (s *store) prune() {
	entries, _ := os.ReadDir(s.dir)
	for _, e := range entries {
		info, err := e.Info()
		if err != nil {
			continue
		}
		path, age := filepath.Join(s.dir, e.Name()), time.Since(info.ModTime())
		if strings.HasSuffix(path, ".tmp") && age > time.Hour || strings.HasSuffix(path, extension) && (age > unusedFor || orphaned(path)) {
			_ = os.Remove(path)
		}
	}
}

func orphaned(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	_, err = os.Stat((&decoder{in: f}).root())
	return errors.Is(err, fs.ErrNotExist)
}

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
	return binary.LittleEndian.Uint64(d.scratch[:])
}

// bytes reads a length and that many bytes. The limit keeps a damaged length from being allocated.
func (d *decoder) bytes(limit int) []byte {
	n := d.number()
	if n > uint64(limit) {
		d.err = errCorrupt
		return nil
	}
	p := make([]byte, n)
	if !d.fill(p) {
		return nil
	}
	return p
}

// root reads the start of a file, and returns "" if it is not of this version.
func (d *decoder) root() string {
	start := make([]byte, len(magic()))
	if !d.fill(start) || string(start) != magic() {
		return ""
	}
	return string(d.bytes(maxPath))
}
