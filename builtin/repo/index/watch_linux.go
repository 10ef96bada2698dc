package index

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"contextd/builtin/repo/tree"
)

const (
	namesChanged = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVED_FROM | unix.IN_MOVED_TO
	// IN_CLOSE_WRITE is the only trace that a write through mmap leaves.
	contentChanged = unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE
)

// watcher is an inotify queue that is read on demand. A library that delivers
// events from a goroutine could not say when the last one has been delivered.
type watcher struct {
	fd  int
	buf []byte
	// limit is half of the user's watches. Editors need the rest.
	limit int

	mu      sync.Mutex
	folders map[int32][]*folder // several while a moved folder is known under two names
	watches map[*folder]int32
	local   map[uint64]bool // by device
}

// newWatcher returns nil if the user has no inotify queue to spare.
func newWatcher() *watcher {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	setting, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	most, _ := strconv.Atoi(strings.TrimSpace(string(setting)))
	return &watcher{
		fd: fd, buf: make([]byte, 64<<10), limit: most / 2,
		folders: map[int32][]*folder{}, watches: map[*folder]int32{}, local: map[uint64]bool{},
	}
}

func (w *watcher) close() { _ = unix.Close(w.fd) }

// add reports false if events cannot be relied on for this folder.
func (w *watcher) add(d *folder, dir *tree.Dir, device uint64) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.local[device] {
		w.local[device] = isLocal(dir)
	}
	if !w.local[device] || len(w.folders) >= w.limit {
		return false
	}
	// By descriptor, since by now the path could name another folder.
	path := "/proc/self/fd/" + strconv.Itoa(dir.Descriptor())
	id, err := unix.InotifyAddWatch(w.fd, path, namesChanged|contentChanged|unix.IN_ONLYDIR|unix.IN_EXCL_UNLINK)
	if err != nil {
		return false
	}
	if watch := int32(id); w.watches[d] != watch {
		w.forget(d)
		w.watches[d], w.folders[watch] = watch, append(w.folders[watch], d)
	}
	return true
}

// isLocal knows the file systems that only this kernel can change. On network
// and FUSE mounts a watch succeeds, and then misses what others write.
func isLocal(dir *tree.Dir) bool {
	const zfs = 0x2FC12FC1
	var fs unix.Statfs_t
	return unix.Fstatfs(dir.Descriptor(), &fs) == nil && slices.Contains([]uint32{
		unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.BCACHEFS_SUPER_MAGIC,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, unix.ECRYPTFS_SUPER_MAGIC, zfs,
	}, uint32(fs.Type))
}

func (w *watcher) remove(d *folder) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.forget(d)
}

func (w *watcher) forget(d *folder) {
	watch, ok := w.watches[d]
	if !ok {
		return
	}
	delete(w.watches, d)
	if w.folders[watch] = slices.DeleteFunc(w.folders[watch], func(other *folder) bool { return other == d }); len(w.folders[watch]) == 0 {
		delete(w.folders, watch)
		_, _ = unix.InotifyRmWatch(w.fd, uint32(watch)) // fails if the folder is gone
	}
}

// drain passes on the events that are queued now, and reports whether those
// were all. It does not run beside add or remove.
func (w *watcher) drain(apply func(d *folder, name string, replaced bool)) (complete bool) {
	// Reading until the queue is empty might never end beside a busy writer.
	left, err := unix.IoctlGetInt(w.fd, unix.TIOCINQ)
	complete = err == nil
	for left > 0 {
		n, err := unix.Read(w.fd, w.buf)
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			return false
		}
		left -= n
		for events := w.buf[:n]; len(events) > 0; {
			watch, mask := int32(binary.NativeEndian.Uint32(events)), binary.NativeEndian.Uint32(events[4:])
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(events[12:])
			name := string(bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00"))
			events = events[end:]
			complete = complete && mask&(unix.IN_Q_OVERFLOW|unix.IN_UNMOUNT) == 0
			for _, d := range w.folders[watch] {
				if mask&(namesChanged|contentChanged) != 0 {
					apply(d, name, mask&namesChanged != 0)
				}
			}
		}
	}
	return complete
}
