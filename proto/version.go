package proto

import "runtime/debug"

// Version names the build: the module's version, which the Go toolchain takes
// from the checkout's tag or commit.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
