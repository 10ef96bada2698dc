package supervisor

import (
	"math"
	"sync"
	"time"

	psutil "github.com/shirou/gopsutil/v4/process"

	"contextd/daemon/supervisor/keeper"
)

const (
	// CPU use is the difference of two samples. One that is newer than shortest
	// is too coarse to compare with, and one older than longest says little of now.
	shortestWindow = 200 * time.Millisecond
	longestWindow  = 10 * time.Second
)

// meter measures whole process trees, and only when asked.
type meter struct {
	// measuring lets one caller sample while others read the last figures.
	measuring sync.Mutex
	mu        sync.Mutex
	samples   map[*process]sample
}

type sample struct {
	at  time.Time
	rss uint64
	// cpu holds each pid's seconds so far.
	cpu     map[int]float64
	percent float64
}

func (m *meter) last(p *process) (rss uint64, cpuPercent float64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.samples[p].rss, m.samples[p].percent
}

// measure replaces the samples with those of these processes, which may be nil.
func (m *meter) measure(processes []*process) {
	m.measuring.Lock()
	defer m.measuring.Unlock()
	samples, rough := resample(processes, m.samples)
	if rough {
		time.Sleep(shortestWindow)
		samples, _ = resample(processes, samples)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.samples = samples
}

// resample reports rough if some tree was busy over too long a window.
func resample(processes []*process, before map[*process]sample) (samples map[*process]sample, rough bool) {
	samples = map[*process]sample{}
	var keepers []int
	for _, p := range processes {
		if p == nil {
			continue
		}
		if samples[p] = before[p]; time.Since(before[p].at) >= shortestWindow {
			keepers = append(keepers, p.keeperPID)
		}
	}
	if len(keepers) == 0 {
		return samples, false
	}
	trees := keeper.Trees(keepers)
	for p, old := range samples {
		pids, due := trees[p.keeperPID]
		if !due {
			continue
		}
		if old.at.IsZero() {
			old.at = p.began
		}
		now := sampleTree(pids)
		window, used := now.at.Sub(old.at), 0.0
		for pid, seconds := range now.cpu {
			used += max(seconds-old.cpu[pid], 0)
		}
		now.percent = math.Round(1000*used/window.Seconds()) / 10
		rough = rough || window > longestWindow && now.percent >= 0.5
		samples[p] = now
	}
	return samples, rough
}

func sampleTree(pids []int) sample {
	s := sample{at: time.Now(), cpu: map[int]float64{}}
	for _, pid := range pids {
		p := psutil.Process{Pid: int32(pid)}
		if memory, err := p.MemoryInfo(); err == nil {
			s.rss += memory.RSS
		}
		if times, err := p.Times(); err == nil {
			s.cpu[pid] = times.User + times.System
		}
	}
	return s
}
