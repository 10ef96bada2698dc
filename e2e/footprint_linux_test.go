package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"contextd/e2e/harness"
	"contextd/proto"
)

// cpuTime reads the scheduler's own count, since a clock tick is too coarse for an idle process.
func cpuTime(b *testing.B, pid int) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, thread := range threads {
		var used time.Duration
		text, err := os.ReadFile(thread)
		harness.Check(b, err)
		_, err = fmt.Sscan(string(text), &used)
		harness.Check(b, err)
		total += used
	}
	return total
}

// BenchmarkFootprint weighs contextd with three warm servers and two clients
// that have fallen idle after 5,000 calls, and times a new client against a server launched directly.
func BenchmarkFootprint(b *testing.B) {
	everything := harness.NodeServer(b, "everything")
	w := harness.New(b).Serve(harness.Object{"everything": everything, "memory": harness.NodeServer(b, "memory")})
	shim := w.Connect()
	for _, client := range []*harness.Client{shim, w.Connect()} {
		client.Text("everything__echo", harness.Object{"message": "hello"})
		client.Text("memory__read_graph", nil)
		client.Text("list_directory", harness.Object{"path": "."})
	}
	for range 5000 {
		shim.Text("everything__echo", harness.Object{"message": "hello"})
	}
	daemon, keeper := w.Status().PID, w.Keeper(w.AwaitServer("memory", proto.Ready).PID)
	const idle = 30 * time.Second
	before := cpuTime(b, daemon)
	time.Sleep(idle)
	b.ReportMetric(100*float64(cpuTime(b, daemon)-before)/float64(idle), "idle-%-of-a-core")
	b.ReportMetric(residentMB(b, daemon), "daemon-MB")
	b.ReportMetric(residentMB(b, shim.Cmd.Process.Pid), "shim-MB")
	maps, err := (&process.Process{Pid: int32(keeper)}).MemoryMaps(true)
	harness.Check(b, err)
	b.ReportMetric(float64((*maps)[0].PrivateClean+(*maps)[0].PrivateDirty)*1024/1e6, "keeper-private-MB")

	toList := func(program string, args ...string) time.Duration {
		began := time.Now()
		client := newBareClient(b, w.Command(program, args...))
		defer client.close()
		return time.Since(began)
	}
	var direct, ours []time.Duration
	for range 15 {
		direct = append(direct, toList("node", everything["args"].([]string)...))
		for range 5 {
			ours = append(ours, toList(harness.Program("context-server")))
		}
	}
	b.Logf("launch to a full tool list: %.0f ms directly, %.1f ms through the shim", percentileMS(direct, 50), percentileMS(ours, 50))
	b.ReportMetric(percentileMS(direct, 50)/percentileMS(ours, 50), "launch-x-faster")
}
