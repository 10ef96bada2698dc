package registry

import (
	"bufio"
	"encoding/binary"
	"encoding/hex"
	"iter"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
)

// socket is a row of the kernel's table of TCP sockets; see proc_net_tcp(5).
type socket struct {
	local, remote netip.AddrPort
	uid, inode    string
}

// The kernel makes the table piece by piece as it is read, so a row can be
// missed when others come and go. Only several misses mean that it is absent.
const tableReads = 3

// ownsPeer reports whether the other end of a connection is this user's.
func ownsPeer(ours, theirs netip.AddrPort) bool {
	s, found := findSocket(false, func(s socket) bool { return s.local == theirs && s.remote == ours })
	// A socket that its process has closed has no inode, and is shown as root's.
	return found && s.inode != "0" && s.uid == strconv.Itoa(os.Geteuid())
}

// listenerID identifies the socket that listens at one of the addresses, or is
// empty if none does. It makes no connection, so a busy provider is not disturbed.
func listenerID(addresses []netip.AddrPort) string {
	s, found := findSocket(true, func(s socket) bool { return s.serves(addresses) })
	if !found {
		return ""
	}
	return s.id()
}

func stillListening(addresses []netip.AddrPort, id string) bool {
	_, found := findSocket(true, func(s socket) bool { return s.serves(addresses) && s.id() == id })
	return found
}

func (s socket) serves(addresses []netip.AddrPort) bool {
	return slices.ContainsFunc(addresses, func(at netip.AddrPort) bool {
		return at == s.local || (at.Port() == s.local.Port() && s.local.Addr().IsUnspecified())
	})
}

// id includes the boot's, since inode numbers start again with each.
func (s socket) id() string {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // without it, the inode alone is nearly as good
	return strings.TrimSpace(string(boot)) + "/" + s.inode
}

func findSocket(listening bool, match func(socket) bool) (socket, bool) {
	for range tableReads {
		for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
			for s := range sockets(table, listening) {
				if match(s) {
					return s, true
				}
			}
		}
	}
	return socket{}, false
}

// sockets yields a table's listeners, or else its other rows.
func sockets(table string, listening bool) iter.Seq[socket] {
	const stateListen = "0A"
	return func(yield func(socket) bool) {
		file, err := os.Open(table)
		if err != nil {
			return
		}
		defer file.Close()
		rows := bufio.NewScanner(file)
		rows.Scan() // the heading
		for rows.Scan() {
			f := strings.Fields(rows.Text())
			switch {
			case len(f) < 10:
			case (f[3] == stateListen) == listening:
				if !yield(socket{local: parseAddress(f[1]), remote: parseAddress(f[2]), uid: f[7], inode: f[9]}) {
					return
				}
			case listening:
				return // the listeners come first
			}
		}
	}
}

// parseAddress reads hex digits that spell each 32-bit word in the host's order.
func parseAddress(text string) netip.AddrPort {
	hostText, portText, _ := strings.Cut(text, ":")
	raw, _ := hex.DecodeString(hostText) // a bad row makes an address that matches nothing
	for i := 0; i+4 <= len(raw); i += 4 {
		binary.NativeEndian.PutUint32(raw[i:], binary.BigEndian.Uint32(raw[i:]))
	}
	ip, _ := netip.AddrFromSlice(raw)
	port, _ := strconv.ParseUint(portText, 16, 16)
	return netip.AddrPortFrom(ip.Unmap(), uint16(port))
}
