package keeper

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// inheritedPipes opens the two handles whose numbers are the keeper's arguments.
func inheritedPipes() (control, reports *os.File) {
	open := func(arg int) *os.File {
		if arg >= len(os.Args) {
			os.Exit(2)
		}
		handle, _ := strconv.ParseUint(os.Args[arg], 10, 64)
		return os.NewFile(uintptr(handle), "pipe")
	}
	return open(1), open(2)
}

// tree is a program in the keeper's Job Object. The keeper holds the job's only
// handle, so its exit, however it comes about, ends every process in the job.
type tree struct {
	pid     int
	program *os.Process
}

func startTree(spec Spec) (*tree, error) {
	if err := enterJob(); err != nil {
		return nil, err
	}
	path, attributes := spec.Path, &syscall.SysProcAttr{}
	if extension := strings.ToLower(filepath.Ext(path)); extension == ".cmd" || extension == ".bat" {
		system, err := windows.GetSystemDirectory()
		if err != nil {
			return nil, err
		}
		if attributes.CmdLine, err = BatchCommandLine(path, spec.Args[1:]); err != nil {
			return nil, err
		}
		path = filepath.Join(system, "cmd.exe")
	}
	program, err := os.StartProcess(path, spec.Args, &os.ProcAttr{
		Dir: spec.Dir, Env: spec.Env, Sys: attributes,
		Files: []*os.File{os.Stdin, os.Stdout, os.Stderr},
	})
	if err != nil {
		return nil, err
	}
	return &tree{pid: program.Pid, program: program}, nil
}

// enterJob puts the keeper itself in the job. The program is then born in it,
// with no moment in which it could start a child outside.
func enterJob() error {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return os.NewSyscallError("CreateJobObject", err)
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return os.NewSyscallError("SetInformationJobObject", err)
	}
	return os.NewSyscallError("AssignProcessToJobObject", windows.AssignProcessToJobObject(job, windows.CurrentProcess()))
}

func (t *tree) wait() string {
	state, err := t.program.Wait()
	if err != nil {
		return "was lost: " + err.Error()
	}
	return exitedWith(state.ExitCode())
}

// remember has nothing to do: the job knows its processes.
func (t *tree) remember() {}

// end kills the program. Its descendants end with the keeper.
func (t *tree) end() { _ = t.program.Kill() }

// Sweep has nothing to do: a killed keeper takes its job with it.
func Sweep(Family, int) {}

// AwaitEarlier returns at once: nothing here marks a keeper as a family's.
func AwaitEarlier(Family) {}

// processTable serves measuring only, so it does without start times.
func processTable() (table []process) {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0)
	if err != nil {
		return nil
	}
	defer func() { _ = windows.CloseHandle(snapshot) }()
	entry := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
	for err = windows.Process32First(snapshot, &entry); err == nil; err = windows.Process32Next(snapshot, &entry) {
		table = append(table, process{pid: int(entry.ProcessID), parent: int(entry.ParentProcessID)})
	}
	return table
}
