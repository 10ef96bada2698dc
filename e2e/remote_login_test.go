package e2e

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextd/e2e/browser"
	"contextd/e2e/harness"
	"contextd/proto"
)

// remoteLogin runs `contextd login far`, and visits the page as a browser would.
func remoteLogin(w *harness.World) (outcome harness.Outcome, page string) {
	w.T.Helper()
	cmd := w.Command(harness.Program("contextd"), "login", "far", "--no-open")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	pipe, err := cmd.StdoutPipe()
	harness.Check(w.T, err)
	harness.Check(w.T, cmd.Start())
	stdout := bufio.NewReader(pipe)
	if line, err := stdout.ReadString('\n'); err == nil {
		resp, err := http.Get(strings.TrimSpace(strings.TrimPrefix(line, "Sign in at:")))
		harness.Check(w.T, err)
		defer resp.Body.Close()
		body, _ := io.ReadAll(resp.Body)
		if page = string(body); resp.StatusCode != http.StatusOK {
			_ = cmd.Process.Kill()
		}
	}
	rest, _ := io.ReadAll(stdout)
	_ = cmd.Wait()
	return harness.Outcome{Stdout: string(rest), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}, page
}

func remoteMustLogin(w *harness.World) {
	w.T.Helper()
	if outcome, page := remoteLogin(w); outcome.Code != 0 || outcome.Stdout != "Signed in to far.\n" || !strings.Contains(page, "close this tab") {
		w.T.Fatalf("%+v, and the browser shows %q", outcome, page)
	}
}

func remoteProtected(t *testing.T) (*remoteAuthority, *harness.World) {
	a := newRemoteAuthority(t, newRemoteSDK().over(mcp.StreamableHTTPOptions{}))
	return a, harness.New(t).Serve(harness.Object{"far": harness.Object{"url": a.url}})
}

func remoteSavedLogins(w *harness.World) []string {
	files, _ := filepath.Glob(filepath.Join(w.Home, "state", "logins", "*"))
	return files
}

func TestALoginServesEveryClientUntilLogout(t *testing.T) {
	t.Parallel()
	a, w := remoteProtected(t)
	client := w.Connect()
	harness.Lacks(t, harness.JSON(client.Tools()), "far__")
	harness.Contains(t, w.AwaitServer("far", proto.NeedsLogin).LastError, "contextd login far")

	a.with(func() { a.deny = true })
	if outcome, page := remoteLogin(w); outcome.Code != 1 || !strings.Contains(outcome.Stderr, "access_denied") || !strings.Contains(page, "access_denied") {
		t.Errorf("%+v, and the browser shows %q", outcome, page)
	}
	a.with(func() { a.deny = false })
	remoteMustLogin(w)
	remoteAwaitTool(client, "far__echo")
	client.Text("far__echo", nil)

	files := remoteSavedLogins(w)
	if len(files) != 1 {
		t.Fatalf("the saved logins are %q", files)
	}
	for path, want := range map[string]os.FileMode{files[0]: 0o600, filepath.Dir(files[0]): 0o700} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want && runtime.GOOS != "windows" {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
	w.Run("stop")
	w.Run("call", "far__echo")

	w.Run("logout", "far")
	w.AwaitServer("far", proto.NeedsLogin)
	harness.Contains(t, w.Try("logout", "far").Stderr, "no saved login")
	remoteMustLogin(w)
	w.Run("remove", "far")
	if files := remoteSavedLogins(w); len(files) != 0 {
		t.Errorf("a removed server left %q", files)
	}
}

func TestATokenIsRefreshedOnceForAllCallers(t *testing.T) {
	t.Parallel()
	a, w := remoteProtected(t)
	remoteMustLogin(w)
	clients := []*harness.Client{w.Connect(), w.ConnectWith(harness.ClientOptions{Dir: w.Folder("other")})}
	expire := func() { a.with(func() { clear(a.access) }) }
	callAll := func(wantRefreshes int) {
		t.Helper()
		var calls []harness.Pending
		for i := range 20 {
			calls = append(calls, clients[i%2].StartCall("far__echo", nil))
		}
		for _, call := range calls {
			if reply := call.Wait(); reply.Failed() {
				t.Errorf("got %s", reply.Raw)
			}
		}
		a.with(func() {
			if a.refreshes != wantRefreshes {
				t.Errorf("%d refreshes, want %d", a.refreshes, wantRefreshes)
			}
		})
	}
	callAll(0)
	expire()
	callAll(1)

	// The rotated token is the one on disk.
	w.Run("stop")
	expire()
	callAll(2)

	// An outage fails calls, and costs no login.
	a.with(func() { a.down = true })
	expire()
	failure := clients[0].Call("far__echo", nil).Text()
	harness.Contains(t, failure, "cannot refresh", "503")
	a.with(func() { a.down = false })
	callAll(3)

	a.with(func() { clear(a.refresh) })
	expire()
	harness.Contains(t, clients[0].Call("far__echo", nil).Text(), "contextd login far")
	w.AwaitServer("far", proto.NeedsLogin)
	log, err := os.ReadFile(filepath.Join(w.Home, "state", "contextd.log"))
	harness.Check(t, err)
	shown := failure + string(log) + harness.JSON(w.Status()) + w.Run("logs", "far")
	a.with(func() { harness.Lacks(t, shown, a.issued...) })
}

func TestATokenIsReplacedWhenDueAndKeptIfThatFails(t *testing.T) {
	t.Parallel()
	a, w := remoteProtected(t)
	a.with(func() { a.lifetime = -1 })
	remoteMustLogin(w)
	a.with(func() {
		if a.down = true; a.refreshes == 0 {
			t.Error("a token that was due was not refreshed")
		}
	})
	w.Run("call", "far__echo")
}

func TestAPreregisteredClientLogsInOverSSEAndGainsAScope(t *testing.T) {
	t.Parallel()
	a := newRemoteAuthority(t, newRemoteSDK().overSSE())
	free := harness.Listen(t)
	redirect := "http://" + free.Addr().String() + "/back"
	a.with(func() { a.clients["known"] = remoteOAuthClient{secret: "client-secret", redirect: redirect} })
	w := harness.New(t).Serve(harness.Object{"far": harness.Object{"url": a.url, "oauth": harness.Object{
		"clientId": "known", "clientSecret": "${FAR_SECRET}", "redirectUri": redirect, "scopes": []string{"read", "extra"},
	}}})
	w.Env = append(w.Env, "FAR_SECRET=client-secret")
	harness.Contains(t, w.Try("login", "far", "--no-open").Stderr, "oauth.redirectUri")
	free.Close()
	harness.AwaitClosed(t, free)
	remoteMustLogin(w)

	client := w.Connect()
	a.with(func() { a.scope = "extra"; clear(a.access) })
	client.Text("far__echo", nil)
	a.with(func() { a.scope = "write" })
	harness.Contains(t, client.Call("far__echo", nil).Text(), `"write"`, "contextd login")
	remoteMustLogin(w)
	client.Text("far__echo", nil)

	saved, err := os.ReadFile(remoteSavedLogins(w)[0])
	harness.Check(t, err)
	harness.Lacks(t, saved, "client-secret")
	a.with(func() {
		if len(a.clients) != 1 {
			t.Errorf("it registered another client: %v", a.clients)
		}
	})
}

func TestEditingAnEntrysURLDoesNotSendItsTokenThere(t *testing.T) {
	t.Parallel()
	open := newRemoteSDK()
	open.add("elsewhere", nil)
	handler := open.over(mcp.StreamableHTTPOptions{})
	other := newRemoteHost(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token followed the entry")
		}
		if r.URL.Path != "/" {
			http.NotFound(w, r)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	_, w := remoteProtected(t)
	remoteMustLogin(w)
	w.Serve(harness.Object{"far": harness.Object{"url": other.URL}, "near": harness.Fake()})
	remoteAwaitTool(w.Connect(), "far__elsewhere")

	for name, want := range map[string]string{"far": "did not ask for a login", "near": `only a server with a "url"`, "none": "no server is named"} {
		harness.Contains(t, w.Try("login", name, "--no-open").Stderr, want)
	}
}

func TestSigningInFromTheDashboard(t *testing.T) {
	t.Parallel()
	_, w := remoteProtected(t)
	client := w.Connect()
	w.AwaitServer("far", proto.NeedsLogin)
	address, err := w.API.DashboardURL(t.Context())
	harness.Check(t, err)
	page := browser.Open(t, address)
	page.Click("button", "Sign in")
	page.Click("a", "Continue")
	remoteAwaitTool(client, "far__echo")
	page.Await(`document.body.textContent.includes('Signed in to far.')`)
}
