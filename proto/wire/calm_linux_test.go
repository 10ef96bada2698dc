package wire_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"syscall"
	"testing"

	"contextd/proto/wire"
)

func calmPair(t *testing.T) (a, b io.ReadWriteCloser) {
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_NONBLOCK|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	a, b = wire.Calm(os.NewFile(uintptr(fds[0]), "a")), wire.Calm(os.NewFile(uintptr(fds[1]), "b"))
	if _, plain := a.(*os.File); plain {
		t.Fatal("the socket was not taken over")
	}
	t.Cleanup(func() { a.Close(); b.Close() })
	return a, b
}

func TestACalmSocketLosesNoByteAndNoWaking(t *testing.T) {
	a, b := calmPair(t)
	go func() { _, _ = io.Copy(b, struct{ io.Reader }{b}) }()
	random, try := rand.New(rand.NewPCG(1, 1)), wire.TryWriter(a)
	for i := range 2000 {
		sent := bytes.Repeat([]byte{byte(i)}, 1+random.IntN(1<<random.IntN(17)))
		if _, err := a.Write(sent[try(sent):]); err != nil {
			t.Fatal(err)
		}
		got := make([]byte, len(sent))
		if _, err := io.ReadFull(a, got); err != nil || !bytes.Equal(got, sent) {
			t.Fatalf("message %d came back otherwise: %v", i, err)
		}
	}
}

func TestClosingACalmSocketEndsItsReadAndItsWrite(t *testing.T) {
	a, b := calmPair(t)
	ended := make(chan error)
	go func() { _, err := a.Read(make([]byte, 1)); ended <- err }()
	go func() { _, err := a.Write(make([]byte, 16<<20)); ended <- err }()
	if _, err := b.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	a.Close()
	if first, second := <-ended, <-ended; first == nil || second == nil {
		t.Errorf("got %v and %v", first, second)
	}
	if _, err := io.Copy(io.Discard, b); err != nil {
		t.Errorf("the peer got %v in place of the end", err)
	}
}
