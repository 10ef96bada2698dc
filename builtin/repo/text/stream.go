package text

import "io"

// Stream is a file's text as one run of bytes, for those who want no blocks.
type Stream struct {
	Reader
	rest []byte
	last bool
}

// NewStream reads the text of src.
func NewStream(src io.Reader) *Stream {
	s := &Stream{}
	s.Reset(src)
	return s
}

func (s *Stream) Read(p []byte) (int, error) {
	for len(s.rest) == 0 {
		if s.last {
			return 0, io.EOF
		}
		block, err := s.Next()
		if err != nil {
			return 0, err
		}
		s.rest, s.last = block.Data[block.Repeat:], block.Last
	}
	n := copy(p, s.rest)
	s.rest = s.rest[n:]
	return n, nil
}
