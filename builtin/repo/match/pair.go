package match

import "encoding/binary"

// pair is the two rare bytes of a needle. The assembly relies on the order of its fields.
type pair struct{ wantA, looseA, wantB, looseB byte }

// pairStride is how many places findPair looks at in one step.
const pairStride = 32

// findPairByWords passes over whole strides of a and b, which are of one
// length, until in one of them the pair fits. It returns where that stride
// starts and a bit for each place that fits, or where the strides end and 0.
func findPairByWords(a, b []byte, p *pair) (at int, hits uint32) {
	const ones, lows = 0x0101010101010101, 0x7F7F7F7F7F7F7F7F
	wantA, looseA, wantB, looseB := ones*uint64(p.wantA), ones*uint64(p.looseA), ones*uint64(p.wantB), ones*uint64(p.looseB)
	for ; at+pairStride <= len(a); at += pairStride {
		x, y := (*[pairStride]byte)(a[at:]), (*[pairStride]byte)(b[at:])
		// fitting sets the top bit of each byte at which both fit.
		fitting := func(x, y []byte) uint64 {
			wrong := (binary.LittleEndian.Uint64(x) | looseA ^ wantA) | (binary.LittleEndian.Uint64(y) | looseB ^ wantB)
			return ^(wrong&lows + lows | wrong | lows)
		}
		w0, w1, w2, w3 := fitting(x[:], y[:]), fitting(x[8:], y[8:]), fitting(x[16:], y[16:]), fitting(x[24:], y[24:])
		if w0|w1|w2|w3 != 0 {
			return at, topBits(w0) | topBits(w1)<<8 | topBits(w2)<<16 | topBits(w3)<<24
		}
	}
	return at, 0
}

// topBits gathers the top bit of each byte, the only ones set.
func topBits(word uint64) uint32 { return uint32(word * 0x0002040810204081 >> 56) }
