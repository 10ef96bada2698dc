package textfile

import "os"

// Write replaces a file that only the daemon writes, whole or not at all, and
// leaves it readable by the user alone.
func Write(path string, raw []byte) error {
	old, _ := os.ReadFile(path) // there may be none
	return (&File{Path: path, Raw: old, Mode: 0o600}).Replace(raw)
}
