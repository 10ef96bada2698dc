package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"contextd/e2e/harness"
)

// searchBench sets contextd and ripgrep to work on one tree.
type searchBench struct {
	world     *harness.World
	root      string
	files     []string // as ripgrep sees them
	megabytes float64

	client        *harness.Client
	pid           int // of the repo server
	peakMegabytes float64
}

func newSearchBench(b *testing.B, root string) *searchBench {
	root, err := filepath.Abs(root)
	harness.Check(b, err)
	s := &searchBench{world: harness.New(b), root: root}
	s.files = strings.FieldsFunc(string(s.run(b, "--files", "--null", "--sort=path")), func(r rune) bool { return r == 0 })
	for _, name := range s.files {
		info, err := os.Stat(filepath.Join(root, name))
		harness.Check(b, err)
		s.megabytes += float64(info.Size()) / 1e6
	}
	return s
}

func (s *searchBench) read(b *testing.B, name string) []byte {
	content, err := os.ReadFile(filepath.Join(s.root, name))
	harness.Check(b, err)
	return content
}

func (s *searchBench) connect() *harness.Client {
	if s.client == nil {
		s.client = s.world.Connect("--repo-root", s.root)
	}
	return s.client
}

func (s *searchBench) stop() {
	if s.client != nil {
		s.client.Close()
	}
	s.world.Try("stop")
	s.client, s.pid, s.peakMegabytes = nil, 0, 0
}

// reset leaves a daemon with no repo server and no saved index.
func (s *searchBench) reset(b *testing.B) {
	s.stop()
	for _, path := range repoIndexFiles(s.world) {
		harness.Check(b, os.Remove(path))
	}
	s.world.Run("start")
}

// indexed returns a client once the index is ready.
func (s *searchBench) indexed(b *testing.B) *harness.Client {
	s.connect().Tools()
	// Asking more often would take a processor from the build.
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		server := repoServer(s.world.Status())
		if s.pid = server.PID; s.pid != 0 {
			s.watchMemory(b)
		}
		if strings.HasPrefix(server.Activity, "index ready") {
			return s.client
		}
	}
	b.Fatalf("the index never became ready: %+v", repoServer(s.world.Status()))
	return nil
}

func (s *searchBench) watchMemory(b *testing.B) {
	if s.pid == 0 {
		s.pid = repoServer(s.world.Status()).PID
	}
	s.peakMegabytes = max(s.peakMegabytes, residentMB(b, s.pid))
}

func (s *searchBench) indexMegabytes(b *testing.B) float64 {
	saved := repoIndexFiles(s.world)
	if len(saved) != 1 {
		b.Fatalf("the cache holds %q", saved)
	}
	info, err := os.Stat(saved[0])
	harness.Check(b, err)
	return float64(info.Size()) / 1e6
}

func (s *searchBench) run(b *testing.B, args ...string) []byte {
	rg := s.world.Command("rg", args...)
	rg.Dir = s.root
	out, err := rg.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 { // 1 means no match
		harness.Check(b, err)
	}
	return out
}

type searchQuery struct {
	text        string
	fold, regex bool
}

func (q searchQuery) arguments() harness.Object {
	return harness.Object{"query": q.text, "case_sensitive": !q.fold, "regex": q.regex}
}

func (s *searchBench) ripgrep(b *testing.B, q searchQuery) []byte {
	args := []string{"-n", "-C2", "--null", "-e", q.text}
	if !q.regex {
		args = append(args, "-F")
	}
	if q.fold {
		args = append(args, "-i")
	}
	return s.run(b, args...)
}

// searchAgrees checks that a result has all that ripgrep found, up to where it was cut.
func searchAgrees(b *testing.B, q searchQuery, theirs []byte, ours harness.Message) {
	var result struct{ Content []struct{ Text string } }
	ours.Into(b, &result)
	var matches []struct {
		File string
		Line int `json:"line_number"`
	}
	harness.Check(b, json.Unmarshal([]byte(result.Content[0].Text), &matches))
	found, cut := map[string]bool{}, strings.Contains(ours.Text(), "Next call: ")
	for _, match := range matches {
		found[fmt.Sprint(match.File, "\x00", match.Line)] = true
	}
	for line := range bytes.Lines(theirs) { // path NUL number, then ":" for a match or "-" for context
		path, rest, named := bytes.Cut(line, []byte{0})
		text := bytes.TrimLeft(rest, "0123456789")
		// In a tree with no commit, test keys are untracked secrets, which only ripgrep shows.
		if !named || bytes.HasSuffix(path, []byte(".pem")) || text[0] != ':' || cut && string(path) >= matches[len(matches)-1].File {
			continue
		}
		if !found[string(line[:len(line)-len(text)])] {
			b.Fatalf("%+v misses %q", q, line)
		}
	}
}

// searchRace holds the times that ripgrep and contextd took for one job.
type searchRace struct {
	name         string
	theirs, ours []time.Duration
}

func (r *searchRace) run(theirs, ours func()) {
	r.theirs, r.ours = append(r.theirs, searchTime(theirs)), append(r.ours, searchTime(ours))
}

func searchTime(job func()) time.Duration {
	began := time.Now()
	job()
	return time.Since(began)
}

func searchMedianMS(times []time.Duration) float64 { return percentileMS(times, 50) }

func (r *searchRace) speedup() float64 { return searchMedianMS(r.theirs) / searchMedianMS(r.ours) }

func (r *searchRace) reportTimes(b *testing.B, prefix string) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(searchMedianMS(r.ours), prefix+"ms")
	b.ReportMetric(searchMedianMS(r.theirs), prefix+"rg-ms")
}

func (r *searchRace) reportSpeedup(b *testing.B, prefix string) {
	r.reportTimes(b, prefix)
	b.ReportMetric(r.speedup(), prefix+"x-faster")
}

func (r *searchRace) reportScans(b *testing.B) {
	r.reportTimes(b, "")
	b.ReportMetric(1/r.speedup(), "rg-scans")
}
