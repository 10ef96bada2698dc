package match

import (
	"math/rand/v2"
	"testing"
)

func TestFindPairAgreesWithALoop(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 1))
	const alphabet = "aAbB\x00\x01\x80\xe1\xff"
	for range 3000 {
		a, b := make([]byte, r.IntN(130)), make([]byte, 130)
		for i := range a {
			a[i], b[i] = alphabet[r.IntN(len(alphabet))], alphabet[r.IntN(len(alphabet))]
		}
		p := pair{'a', byte(r.IntN(2)) * 0x20, alphabet[r.IntN(len(alphabet))], byte(r.IntN(2)) * 0x20}
		wantAt, wantHits := len(a)/pairStride*pairStride, uint32(0)
		for i := 0; i < len(a)/pairStride*pairStride && i < wantAt+pairStride; i++ {
			if a[i]|p.looseA == p.wantA && b[i]|p.looseB == p.wantB {
				wantAt, wantHits = i/pairStride*pairStride, wantHits|1<<(i%pairStride)
			}
		}
		for _, find := range []func(a, b []byte, p *pair) (int, uint32){findPair, findPairByWords} {
			if at, hits := find(a, b[:len(a)], &p); at != wantAt || hits != wantHits {
				t.Fatalf("%q in %q and %q: got %d, %b, want %d, %b", p, a, b, at, hits, wantAt, wantHits)
			}
		}
	}
}
