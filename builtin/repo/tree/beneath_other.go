//go:build unix && !linux

package tree

func openBeneath(dir int, real string, flags int) (int, error) {
	return openStepwise(dir, real, flags)
}
