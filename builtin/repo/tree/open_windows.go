package tree

import (
	"io"
	"io/fs"
	"os"
	"path"
	"unsafe"

	"golang.org/x/sys/windows"
)

type handle = *os.Root

func openRoot(path string) (handle, error) { return os.OpenRoot(path) }

// File is an open regular file. It reads no further than its size when opened,
// so a growing log has an end.
type File struct {
	Info
	io.Reader
	io.Closer
}

// Open opens the regular file at a real path.
func (t *Tree) Open(real string) (*File, error) {
	f, mode, err := t.open(real)
	if err != nil {
		return nil, err
	}
	info, err := infoOf(f)
	if err == nil && !mode.IsRegular() {
		err = ErrNotRegular
	}
	if err != nil {
		_ = f.Close()
		return nil, err
	}
	return &File{Info: info, Reader: io.LimitReader(f, info.Size), Closer: f}, nil
}

// Dir is an open folder.
type Dir struct {
	file *os.File
	root *os.Root
	path string
}

// OpenDir opens the folder at a real path.
func (t *Tree) OpenDir(real string) (*Dir, error) {
	f, mode, err := t.open(real)
	if err != nil {
		return nil, err
	}
	if !mode.IsDir() {
		_ = f.Close()
		return nil, windows.ERROR_PATH_NOT_FOUND
	}
	return &Dir{file: f, root: t.root, path: real}, nil
}

// Stat describes an entry, or the folder itself for ".".
func (d *Dir) Stat(name string) (Info, error) {
	f, err := d.root.Open(path.Join(d.path, name))
	if err != nil {
		return Info{}, err
	}
	defer f.Close()
	return infoOf(f)
}

// open relies on os.Root to stay inside, and then makes sure that it followed no link.
func (t *Tree) open(real string) (*os.File, fs.FileMode, error) {
	real = path.Clean(real)
	f, err := t.root.Open(real)
	if err != nil {
		return nil, 0, err
	}
	opened, err := f.Stat()
	for name := real; err == nil && name != "."; name = path.Dir(name) {
		var named fs.FileInfo
		if named, err = t.root.Lstat(name); err == nil && (named.Mode()&fs.ModeSymlink != 0 || name == real && !os.SameFile(named, opened)) {
			err = ErrLink
		}
	}
	if err != nil {
		_ = f.Close()
		return nil, 0, err
	}
	return f, opened.Mode(), nil
}

func infoOf(f *os.File) (Info, error) {
	h := windows.Handle(f.Fd())
	var id windows.ByHandleFileInformation
	if err := windows.GetFileInformationByHandle(h, &id); err != nil {
		return Info{}, err
	}
	var basic struct { // FILE_BASIC_INFO, the only source of the change time
		created, accessed, written, changed windows.Filetime
		_                                   uint64
	}
	err := windows.GetFileInformationByHandleEx(h, windows.FileBasicInfo, (*byte)(unsafe.Pointer(&basic)), uint32(unsafe.Sizeof(basic)))
	return Info{
		Stamp: Stamp{
			Size:     int64(id.FileSizeHigh)<<32 | int64(id.FileSizeLow),
			Inode:    uint64(id.FileIndexHigh)<<32 | uint64(id.FileIndexLow),
			Modified: basic.written.Nanoseconds(),
			Changed:  basic.changed.Nanoseconds(),
		},
		Device: uint64(id.VolumeSerialNumber),
		Shared: id.NumberOfLinks > 1,
	}, err
}
