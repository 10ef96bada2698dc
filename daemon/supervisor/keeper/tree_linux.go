package keeper

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"syscall"
	"unsafe"
)

const (
	prSetChildSubreaper = 36
	// rlimitLocks is a limit that Linux hands down to every descendant but has
	// not enforced since 2.4. It carries a tree's mark, which unlike a session
	// or a variable survives both setsid and a cleared environment.
	rlimitLocks = 10
	// A mark is a family and, in these low bits, a keeper's pid.
	pidBits = 22
	pidMask = 1<<pidBits - 1
)

func (f Family) mark(keeper int) uint64 {
	return 1<<62 | uint64(f)<<pidBits&(1<<62-1) | uint64(keeper)
}

func markOf(pid int) uint64 {
	var limit syscall.Rlimit
	_, _, _ = syscall.RawSyscall6(syscall.SYS_PRLIMIT64, uintptr(pid), rlimitLocks, 0, uintptr(unsafe.Pointer(&limit)), 0, 0)
	return limit.Cur
}

// adoptOrphans makes the keeper the parent of any descendant that loses its
// own, so that nothing can leave the tree.
func adoptOrphans(family Family) (*syscall.SysProcAttr, error) {
	if _, _, errno := syscall.RawSyscall(syscall.SYS_PRCTL, prSetChildSubreaper, 1, 0); errno != 0 {
		return nil, os.NewSyscallError("prctl", errno)
	}
	// Only Sweep needs the mark, so a hard limit that forbids it stops nothing.
	var limit syscall.Rlimit
	if syscall.Getrlimit(rlimitLocks, &limit) == nil {
		limit.Cur = family.mark(os.Getpid())
		_ = syscall.Setrlimit(rlimitLocks, &limit)
	}
	// Started as /proc/self/exe, a keeper would show in top as "exe".
	_ = os.WriteFile("/proc/self/comm", []byte(Name), 0)
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}, nil
}

// remember has nothing to do: a subreaper never loses sight of a descendant.
func (t *tree) remember() {}

// empty is exact, where a listing could miss a process that forks and exits.
func (t *tree) empty() bool {
	select {
	case <-t.childless:
		return true
	default:
		return false
	}
}

func (t *tree) members() []process {
	self := os.Getpid()
	return withDescendants(processTable(), func(p process) bool { return p.parent == self })
}

// Sweep ends the processes whose keeper was killed: those of the keeper with
// the given pid, and those that earlier daemons of the family left behind.
func Sweep(family Family, killed int) {
	own := markOf(os.Getpid())
	terminateListed(func() (orphans []process) {
		for _, pid := range pids() {
			mark := markOf(pid)
			keeper := int(mark & pidMask)
			if mark != family.mark(keeper) || mark == own {
				continue
			}
			// A killed keeper closes its pipes a moment before it shows as dead.
			if _, alive := lookUp(keeper); alive && markOf(keeper) == mark && keeper != killed {
				continue
			}
			// The second look makes sure that the start time is the marked one's.
			if p, ok := lookUp(pid); ok && markOf(pid) == mark {
				orphans = append(orphans, p)
			}
		}
		return orphans
	})
}

// AwaitEarlier waits for the keepers of the family's earlier daemons to finish.
func AwaitEarlier(family Family) {
	pollUntil(Patience, func() bool {
		return !slices.ContainsFunc(pids(), func(pid int) bool {
			if markOf(pid) != family.mark(pid) {
				return false
			}
			keeper, alive := lookUp(pid)
			return alive && keeper.parent != os.Getpid()
		})
	})
}

func pids() (all []int) {
	proc, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer proc.Close()
	names, _ := proc.Readdirnames(0)
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			all = append(all, pid)
		}
	}
	return all
}

func processTable() (table []process) {
	for _, pid := range pids() {
		if p, ok := lookUp(pid); ok {
			table = append(table, p)
		}
	}
	return table
}

// lookUp reads /proc/PID/stat, as laid out in proc(5). The dead are not found.
func lookUp(pid int) (p process, ok bool) {
	const state, parent, threads, started = 0, 1, 17, 19
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return p, false
	}
	// The name before these fields may itself hold spaces and parentheses.
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) <= started {
		return p, false
	}
	// A process whose first thread has exited also shows as a zombie.
	if slices.Contains([]byte("ZX"), fields[state][0]) && len(fields[threads]) == 1 && fields[threads][0] <= '1' {
		return p, false
	}
	p.pid = pid
	p.parent, _ = strconv.Atoi(string(fields[parent]))
	p.started, _ = strconv.ParseUint(string(fields[started]), 10, 64)
	return p, true
}
