package gateway

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestListedNamesAreLegalDistinctAndIndependentOfOrder(t *testing.T) {
	legal := regexp.MustCompile(`^[A-Za-z0-9_-]{1,48}$`)
	random := rand.New(rand.NewPCG(1, 2))
	word := func() (text string) {
		parts := []string{"a", "b", "_", "__", ".", "é", " ", strings.Repeat("long", 6)}
		for range 1 + random.IntN(3) {
			text += parts[random.IntN(len(parts))]
		}
		return text
	}
	for range 200 {
		var names []ownedName
		for range 60 {
			if name := (ownedName{server: word(), own: word()}); !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		listed := listedNames(names)
		for i, name := range listed {
			if first := slices.Index(listed, name); !legal.MatchString(name) || first != i {
				t.Fatalf("%+v and %+v are listed as %q", names[first], names[i], name)
			}
		}
		slices.Reverse(names)
		slices.Reverse(listed)
		if !slices.Equal(listedNames(names), listed) {
			t.Fatalf("the order of %+v changes their names", names)
		}
	}
}

func TestAPlainNameSurvivesACollision(t *testing.T) {
	listed := listedNames([]ownedName{{server: "db", own: "a.b"}, {server: "db", own: "a_b"}, {server: "repo", own: "read_file", bare: true}})
	if !regexp.MustCompile(`^db__a_b_[0-9a-f]{8},db__a_b,read_file$`).MatchString(strings.Join(listed, ",")) {
		t.Errorf("got %q", listed)
	}
}
