package gateway

import (
	"errors"
	"io"

	"contextd/proto"
	"contextd/proto/wire"
)

// lineStream writes everything for one client to its connection.
type lineStream struct {
	box  *outbox
	conn io.Closer
}

func (l lineStream) send(message wire.Pieces) {
	if errors.Is(l.box.send(message), errQueueFull) {
		_ = l.conn.Close()
	}
}

func (l lineStream) finish(reply wire.Pieces, _ int) {
	if reply != nil {
		l.send(reply)
	}
}

// ServeStream serves one client that sends JSON-RPC lines, until it leaves or
// stops reading. Its calls are then cancelled, and conn is closed.
func (g *Gateway) ServeStream(hello proto.Hello, in io.Reader, conn io.WriteCloser) {
	out := lineStream{newOutbox(conn, func() { _ = conn.Close() }), conn}
	s := g.open(Client{View: hello.View, Env: hello.Env}, "stdio", hello.PID, out)
	for lines := wire.NewReader(in); ; {
		line, err := lines.Next()
		if errors.Is(err, wire.ErrTooLong) {
			if m, _ := wire.Parse(line); !m.IsReply() {
				refuse(out, m.ID, wire.Errorf(wire.CodeInvalidRequest, "%v", err))
				continue
			}
		} else if err != nil {
			break
		}
		s.handle(line, out)
	}
	s.close()
	out.box.flush()
	out.box.close()
	_ = conn.Close()
}
