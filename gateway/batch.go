package gateway

import (
	"sync"

	"contextd/proto/wire"
)

// batch collects the replies to an array of messages.
type batch struct {
	stream

	mu      sync.Mutex
	open    int
	replies [][]byte
}

func (s *Session) handleBatch(line []byte, out stream) {
	if err := wire.Check(line); err != nil {
		refuse(out, nil, wire.Errorf(wire.CodeParse, "%v", err))
		return
	}
	s.mu.Lock()
	revision := s.revision
	s.mu.Unlock()
	elements := wire.Elements(line)
	var problem error
	switch {
	case len(elements) == 0 || len(elements) > maxPending:
		refuse(out, nil, wire.Errorf(wire.CodeInvalidRequest, "a batch holds from 1 to %d messages", maxPending))
		return
	case revision > lastBatchRevision:
		problem = wire.Errorf(wire.CodeInvalidRequest, "protocol version %s has no batches", revision)
	}
	b := &batch{stream: out, open: len(elements)}
	for _, element := range elements {
		m, err := wire.Parse(element)
		if problem != nil {
			err = problem
		}
		s.handleMessage(m, err, b)
	}
}

func (b *batch) finish(reply wire.Pieces, _ int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if reply != nil {
		b.replies = append(b.replies, reply.Bytes())
	}
	switch b.open--; {
	case b.open > 0:
	case b.replies == nil:
		b.stream.finish(nil, 0)
	default:
		b.stream.finish(wire.Pieces{wire.Array(b.replies)}, 0)
	}
}
