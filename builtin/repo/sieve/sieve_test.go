package sieve

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"

	"contextd/builtin/repo/match"
)

func put(t *testing.T, bank *Bank, b *Builder, text string) Slot {
	t.Helper()
	b.Add([]byte(text))
	slot, stored := bank.Put(b.Finish(), 1<<30)
	if !stored {
		t.Fatal("the bank is full")
	}
	return slot
}

func passes(bank *Bank, slot Slot, text string, fold bool) bool {
	return bank.Sift([]match.Clause{{{Text: text, Fold: fold}}}).Passes(slot)
}

func TestEveryPartOfALinePasses(t *testing.T) {
	t.Parallel()
	r, pieces := rand.New(rand.NewPCG(1, 1)), strings.Split("a|B|c_d|long_word|k|\u212A|É|é|ſ|日| | |->|\t|\r\n|\n|0", "|")
	bank, _ := NewBank(nil)
	builder, texts := &Builder{}, map[Slot]string{}
	for step := range 1500 {
		var text strings.Builder
		for range r.IntN(1 << (2 * r.IntN(5))) {
			text.WriteString(pieces[r.IntN(len(pieces))])
		}
		slot := put(t, bank, builder, text.String())
		if _, taken := texts[slot]; taken {
			t.Fatalf("slot %d was given out twice", slot)
		}
		if texts[slot] = text.String(); step%300 != 299 {
			continue
		}
		for slot, text := range texts {
			lines := strings.Split(text, "\n")
			line := []rune(lines[r.IntN(len(lines))])
			line = line[r.IntN(len(line)+1):]
			part := string(line[:r.IntN(len(line)+1)])
			if !passes(bank, slot, part, false) || !passes(bank, slot, strings.Map(unicode.SimpleFold, part), true) {
				t.Fatalf("%q is ruled out for %q", part, text)
			}
		}
		maps.DeleteFunc(texts, func(slot Slot, _ string) bool { return (int(slot)+step)%3 == 0 })
		bank.Retain(maps.Keys(texts))
	}
	if bank.Retain(maps.Keys(map[Slot]bool{})); bank.Bytes() != 0 {
		t.Errorf("an empty bank takes %d bytes", bank.Bytes())
	}
}

func TestEachKindOfGramRulesOut(t *testing.T) {
	t.Parallel()
	bank, _ := NewBank(nil)
	for _, c := range []struct {
		text, absent string
		fold         bool
	}{
		{"abd xbc", "abc", true},
		{"pm_resume", "PM_RESUME", false},
		{"one_tw e_two_th o_three_f ee_four", "one_two_three_four", true},
		{"failed ted to a o open", "failed to open", true},
	} {
		if passes(bank, put(t, bank, &Builder{}, c.text), c.absent, c.fold) {
			t.Errorf("%q passes for %q", c.absent, c.text)
		}
	}
	if !passes(bank, Unknown, "abc", false) || passes(bank, Skipped, "", false) {
		t.Error("the slots without a filter answer wrongly")
	}
}

func TestReusedLaneForgets(t *testing.T) {
	t.Parallel()
	bank, _ := NewBank(nil)
	builder, kept := &Builder{}, map[Slot]bool{}
	for i := range 100 {
		kept[put(t, bank, builder, fmt.Sprint("old", i%10))] = true
	}
	maps.DeleteFunc(kept, func(slot Slot, _ bool) bool { return slot%2 == 1 })
	bank.Retain(maps.Keys(kept))
	size := bank.Bytes()
	for range 30 {
		if slot := put(t, bank, builder, "new1"); passes(bank, slot, "old", false) {
			t.Fatalf("slot %d still has its old filter", slot)
		}
	}
	if bank.Bytes() != size {
		t.Errorf("the bank grew from %d to %d bytes, though it had free lanes", size, bank.Bytes())
	}
}
