//go:build !linux

package registry

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"time"

	psnet "github.com/shirou/gopsutil/v4/net"
	"github.com/shirou/gopsutil/v4/process"
)

// These systems show which process has a socket, rather than which user. What
// they do not show is taken to be someone else's.

// ownsPeer reports whether the other end of a connection is this user's.
func ownsPeer(ours, theirs netip.AddrPort) bool {
	peer, found := findProcess(func(c psnet.ConnectionStat) bool {
		return address(c.Laddr) == theirs && address(c.Raddr) == ours
	})
	if !found {
		return false
	}
	them, theirErr := peer.Username()
	us, ourErr := (&process.Process{Pid: int32(os.Getpid())}).Username()
	return theirErr == nil && ourErr == nil && them == us
}

// listenerID identifies the process that listens at one of the addresses, or is
// empty if none does.
func listenerID(addresses []netip.AddrPort) string {
	if !stillListening(addresses, "") {
		return ""
	}
	owner, found := findProcess(func(c psnet.ConnectionStat) bool {
		return c.Status == "LISTEN" && c.Laddr.Port == uint32(addresses[0].Port())
	})
	if !found {
		// An id that will never be seen again, so this provider is not restored.
		return time.Now().String()
	}
	started, _ := owner.CreateTime() // without it, the pid alone is nearly as good
	return fmt.Sprint(owner.Pid, "/", started)
}

// stillListening connects, since listing sockets costs too much to do each second.
func stillListening(addresses []netip.AddrPort, _ string) bool {
	return slices.ContainsFunc(addresses, func(at netip.AddrPort) bool {
		// Windows takes two seconds to report that a port is closed.
		conn, err := net.DialTimeout("tcp", at.String(), 3*time.Second)
		if err == nil {
			conn.Close()
		}
		// A provider that is too busy to accept is still there.
		return err == nil || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, os.ErrDeadlineExceeded)
	})
}

func findProcess(match func(psnet.ConnectionStat) bool) (*process.Process, bool) {
	connections, _ := psnet.Connections("tcp") // on error there are none
	i := slices.IndexFunc(connections, func(c psnet.ConnectionStat) bool { return c.Pid != 0 && match(c) })
	if i < 0 {
		return nil, false
	}
	return &process.Process{Pid: connections[i].Pid}, true
}

func address(a psnet.Addr) netip.AddrPort {
	ip, _ := netip.ParseAddr(a.IP) // a wildcard makes an address that matches nothing
	return netip.AddrPortFrom(ip.Unmap(), uint16(a.Port))
}
