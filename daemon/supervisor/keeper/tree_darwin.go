package keeper

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// zombie is SZOMB of <sys/proc.h>.
const zombie = 5

// adoptOrphans can do nothing on macOS, which has no subreapers. A process that
// has both left the keeper's session and lost its parent is out of reach.
func adoptOrphans(Family) (*syscall.SysProcAttr, error) { return &syscall.SysProcAttr{}, nil }

// remember notes the tree while the parents that hold it together still live.
func (t *tree) remember() { t.members() }

func (t *tree) members() []process { return sessionMembers(os.Getpid(), t.known) }

func (t *tree) empty() bool { return len(t.members()) == 0 }

// Sweep ends the processes of the keeper with the given pid, which was killed.
// It must be called before that keeper is reaped, while the pid is still its own.
func Sweep(_ Family, keeper int) {
	if keeper != 0 {
		known := map[process]bool{}
		terminateListed(func() []process { return sessionMembers(keeper, known) })
	}
}

// AwaitEarlier returns at once: nothing here marks a keeper as a family's.
func AwaitEarlier(Family) {}

// sessionMembers lists a keeper's session, what is known to have been in its
// tree, and the descendants of both. It adds them all to known.
func sessionMembers(keeper int, known map[process]bool) []process {
	members := withDescendants(processTable(), func(p process) bool {
		session, _ := unix.Getsid(p.pid)
		return p.pid != keeper && session == keeper || known[process{pid: p.pid, started: p.started}]
	})
	for _, p := range members {
		known[process{pid: p.pid, started: p.started}] = true
	}
	return members
}

func processTable() (table []process) {
	rows, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for i := range rows {
		if p, ok := fromKinfo(&rows[i]); ok {
			table = append(table, p)
		}
	}
	return table
}

func lookUp(pid int) (process, bool) {
	row, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}, false
	}
	return fromKinfo(row)
}

func fromKinfo(row *unix.KinfoProc) (process, bool) {
	p := process{pid: int(row.Proc.P_pid), parent: int(row.Eproc.Ppid), started: uint64(row.Proc.P_starttime.Nano())}
	return p, row.Proc.P_stat != zombie
}
