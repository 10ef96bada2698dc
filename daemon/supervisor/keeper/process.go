package keeper

// process is a row of the system's process table. A pid and a start time
// together name one process for ever.
type process struct {
	pid, parent int
	started     uint64
}

// withDescendants returns the processes that seed accepts, and all below them.
func withDescendants(table []process, seed func(process) bool) []process {
	var found []process
	children := map[int][]process{}
	for _, p := range table {
		if seed(p) {
			found = append(found, p)
		} else {
			children[p.parent] = append(children[p.parent], p)
		}
	}
	for i := 0; i < len(found); i++ {
		parent := found[i]
		for _, child := range children[parent.pid] {
			// A process older than its parent had another one under that pid.
			if child.started >= parent.started {
				found = append(found, child)
			}
		}
	}
	return found
}

// Trees lists the pids below each of the given keepers.
func Trees(keepers []int) map[int][]int {
	table := processTable()
	trees := make(map[int][]int, len(keepers))
	for _, keeper := range keepers {
		for _, p := range withDescendants(table, func(p process) bool { return p.pid == keeper }) {
			if p.pid != keeper {
				trees[keeper] = append(trees[keeper], p.pid)
			}
		}
	}
	return trees
}
