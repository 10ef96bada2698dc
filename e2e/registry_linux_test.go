package e2e

import (
	"net"
	"os"
	"path/filepath"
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
	source, err := os.ReadFile(filepath.Join(harness.SourceDir(), "e2e", "testdata", "provider.py"))
	harness.Check(t, err)
	const nobody = 65534
	script := w.Command("python3", "-c", string(source), w.Status().Registry)
	script.Dir, script.SysProcAttr = "/", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	harness.Contains(t, w.Finish(script).Stderr, "HTTP Error 401")
	if p := w.Status().Providers; len(p) != 0 {
		t.Errorf("got %+v", p)
	}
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
	successor, err := net.Listen("tcp", provider.Listener.Addr().String())
	harness.Check(t, err)
	defer successor.Close()
	w.Run("start")
	if p := w.Status().Providers; len(p) != 0 {
		t.Errorf("got %+v", p)
	}
}
