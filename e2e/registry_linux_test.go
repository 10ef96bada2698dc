package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"contextd/e2e/harness"
)

func TestAnotherUsersProcessCannotRegister(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can run a process as another user; package registry tests the same check without one")
	}
	t.Parallel()
	w := newRegistryWorld(t)
	host, body := strings.TrimPrefix(w.Status().Registry, "http://"), harness.JSON(registryOffer("p", "ns", registryProvider(t).URL, "say"))
	request := fmt.Sprintf("POST /tools/register HTTP/1.0\r\nHost: %s\r\nContent-Length: %d\r\n\r\n%s", host, len(body), body)
	// Root's own Python may be in a folder that no one else can enter.
	registerAs := func(user uint32) string {
		script := w.Command("/bin/bash", "-c", `exec 3<>"/dev/tcp/${0/://}"; printf %s "$1" >&3; /bin/cat <&3`, host, request)
		script.Dir, script.SysProcAttr = "/", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user, Gid: user}}
		return w.Finish(script).Stdout
	}
	const nobody = 65534
	harness.Contains(t, registerAs(nobody), "401 Unauthorized")
	harness.Equal(t, "providers", len(w.Status().Providers), 0)
	harness.Contains(t, registerAs(0), "200 OK")
}

func TestAPortThatChangedHandsIsNotRestoredAsAProvider(t *testing.T) {
	t.Parallel()
	w := newRegistryWorld(t)
	provider := registryProvider(t)
	w.ask(200, "POST", "/tools/register", registryOffer("p", "ns", provider.URL, "say"))
	w.client.Close()
	w.Run("stop")
	saved, err := os.ReadFile(filepath.Join(w.Home, "state", "providers.json"))
	harness.Check(t, err)
	harness.Contains(t, saved, provider.URL)
	provider.Close()
	harness.AwaitClosed(t, provider.Listener)
	successor, err := net.Listen("tcp", provider.Listener.Addr().String())
	harness.Check(t, err)
	defer successor.Close()
	w.Run("start")
	if p := w.Status().Providers; len(p) != 0 {
		t.Errorf("got %+v", p)
	}
}
