package supervisor

import (
	"bytes"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"gopkg.in/natefinch/lumberjack.v2"

	"contextd/proto"
)

const (
	logMegabytes = 2
	logBackups   = 2
	// followBacklog is how many lines a follower may fall behind.
	followBacklog = 2 * logBurst
)

// logs holds one log for each server name, for as long as the daemon runs: a
// lumberjack.Logger has a goroutine that nothing can stop.
type logs struct {
	dir    string
	logged func(proto.LogLine)

	mu     sync.Mutex
	byName map[string]*serverLog
}

func newLogs(dir string, logged func(proto.LogLine)) *logs {
	// lumberjack would create it open to other users.
	_ = os.MkdirAll(dir, 0o700)
	return &logs{dir: dir, logged: logged, byName: map[string]*serverLog{}}
}

func (l *logs) path(name string) string {
	return filepath.Join(l.dir, url.QueryEscape(name)+".log")
}

func (l *logs) of(name string) *serverLog {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byName[name] == nil {
		l.byName[name] = &serverLog{
			name: name, logged: l.logged, followers: map[chan proto.LogLine]bool{},
			file: &lumberjack.Logger{Filename: l.path(name), MaxSize: logMegabytes, MaxBackups: logBackups},
		}
	}
	return l.byName[name]
}

func (l *logs) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, log := range l.byName {
		log.closeFile()
	}
}

// serverLog is the rotating log of all the instances of one name.
type serverLog struct {
	name   string
	logged func(proto.LogLine)

	mu        sync.Mutex
	file      *lumberjack.Logger
	followers map[chan proto.LogLine]bool
}

// note logs what the supervisor did, as opposed to what the server printed.
func (l *serverLog) note(text string) { l.write("[contextd] " + strings.ReplaceAll(text, "\n", " ")) }

func (l *serverLog) write(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	line := proto.LogLine{Server: l.name, Time: time.Now(), Text: text}
	// A full disk costs the log its lines, and the server nothing.
	_, _ = l.file.Write([]byte(line.Time.Format(time.RFC3339Nano) + " " + text + "\n"))
	l.logged(line)
	for follower := range l.followers {
		select {
		case follower <- line:
		default:
			delete(l.followers, follower)
			close(follower)
		}
	}
}

// closeFile gives up the descriptor until the next write.
func (l *serverLog) closeFile() { _ = l.file.Close() }

// last reads the last n lines from disk, so they outlive the daemon.
func (l *serverLog) last(n int) []proto.LogLine {
	lines := []proto.LogLine{}
	for _, path := range l.files() {
		if len(lines) == n {
			break
		}
		content, _ := os.ReadFile(path)
		for len(content) > 0 && len(lines) < n {
			start := bytes.LastIndexByte(content[:len(content)-1], '\n') + 1
			stamp, text, _ := strings.Cut(strings.TrimSuffix(string(content[start:]), "\n"), " ")
			if when, err := time.Parse(time.RFC3339Nano, stamp); err == nil {
				lines = append(lines, proto.LogLine{Server: l.name, Time: when, Text: text})
			}
			content = content[:start]
		}
	}
	slices.Reverse(lines)
	return lines
}

// files lists the log and its backups, newest first.
func (l *serverLog) files() []string {
	dir, file := filepath.Split(l.file.Filename)
	files := []string{l.file.Filename}
	entries, _ := os.ReadDir(dir)
	for _, entry := range slices.Backward(entries) {
		stamp, ok := strings.CutPrefix(entry.Name(), strings.TrimSuffix(file, ".log")+"-")
		if _, err := time.Parse("2006-01-02T15-04-05.000.log", stamp); ok && err == nil {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	return files
}

// FollowLogs returns the last n lines of a server's log, and then every later
// line until stop is called. The channel is closed if the reader falls far behind.
func (s *Supervisor) FollowLogs(name string, n int) (past []proto.LogLine, later <-chan proto.LogLine, stop func(), err error) {
	log, err := s.knownLog(name)
	if err != nil {
		return nil, nil, nil, err
	}
	follower := make(chan proto.LogLine, followBacklog)
	log.mu.Lock()
	defer log.mu.Unlock()
	log.followers[follower] = true
	return log.last(n), follower, func() {
		log.mu.Lock()
		defer log.mu.Unlock()
		delete(log.followers, follower)
	}, nil
}

// knownLog also finds the log of a server that has since been removed.
func (s *Supervisor) knownLog(name string) (*serverLog, error) {
	if _, err := os.Stat(s.logs.path(name)); err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		if err := s.checkName(name); err != nil {
			return nil, err
		}
	}
	return s.logs.of(name), nil
}
