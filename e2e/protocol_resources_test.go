package e2e

import (
	"strings"
	"testing"

	"contextd/e2e/harness"
	"contextd/proto"
)

func TestResourcesPromptsAndCompletionsFindTheirServer(t *testing.T) {
	t.Parallel()
	c := harness.New(t).Serve(harness.Object{
		"one": harness.Fake("-label", "one"), "two": harness.Fake("-label", "two", "-revision", harness.Modern),
	}).Connect()
	harness.Contains(t, c.Request("resources/list", nil).Result, `"one://own"`, `"two://own"`, `"test://common"`, `"contextd:two/test://common"`)
	harness.Contains(t, c.Request("resources/templates/list", nil).Result, "one://items/{id}", "two://items/{id}")
	harness.Contains(t, c.Request("prompts/list", nil).Result, "one__greet", "two__greet")
	for uri, want := range map[string]string{
		"two://own": "two read two://own", "one://items/7": "one read one://items/7",
		"test://common": "one read test://common", "contextd:two/test://common": "two read test://common",
		"nowhere://x": "no server offers the resource",
	} {
		harness.Contains(t, c.Request("resources/read", harness.Object{"uri": uri}).Raw, want)
	}
	complete := func(ref harness.Object) []byte {
		return c.Request("completion/complete", harness.Object{"ref": ref, "argument": harness.Object{"name": "id", "value": ""}}).Result
	}
	harness.Contains(t, complete(harness.Object{"type": "ref/prompt", "name": "two__greet"}), `["two"`, `\"name\":\"greet\"`)
	harness.Contains(t, complete(harness.Object{"type": "ref/resource", "uri": "one://items/{id}"}), `["one"`)

	// A tool's result may link to a resource that no list has.
	c.Text("two__echo", nil)
	harness.Contains(t, c.Request("resources/read", harness.Object{"uri": "linked://x"}).Raw, "two read linked://x")
}

func TestSubscriptionsAreEachClientsOwnAndOutliveACrash(t *testing.T) {
	inEveryEraPair(t, func(t *testing.T, w *harness.World, client, server string) {
		const uri, updated = "fake://own", "notifications/resources/updated"
		subscribe := func(c *harness.Client) (unsubscribe func()) {
			if client != harness.Modern {
				c.Request("resources/subscribe", harness.Object{"uri": uri}).Into(t, &struct{}{})
				return func() { c.Request("resources/unsubscribe", harness.Object{"uri": uri}) }
			}
			listen := c.Start("subscriptions/listen", harness.Object{"notifications": harness.Object{"resourceSubscriptions": []string{uri}}})
			harness.Contains(t, c.Next("notifications/subscriptions/acknowledged").Params, uri)
			return func() { c.Notify("notifications/cancelled", harness.Object{"requestId": listen.ID}) }
		}
		options := harness.ClientOptions{Revision: client}
		stays, quits, bystander := w.ConnectWith(options), w.ConnectWith(options), w.ConnectWith(options)
		update := func() {
			bystander.Text("fake__notify", harness.Object{"method": updated, "params": harness.Object{"uri": uri}})
		}
		subscribe(stays)
		unsubscribe := subscribe(quits)
		update()
		harness.Contains(t, stays.Next(updated).Params, uri)
		quits.Next(updated)

		unsubscribe()
		quits.Tools()
		bystander.Call("fake__exit", nil)
		renewal := map[bool]string{false: "resources/subscribe", true: "resourceSubscriptions"}[server == harness.Modern]
		w.Await("the restart", func(s proto.Status) bool { return s.Servers[1].Restarts == 1 && s.Servers[1].State == proto.Ready })
		harness.Eventually(t, "the subscription's renewal", func() bool { return strings.Contains(bystander.Text("fake__received", nil), renewal) })
		update()
		stays.Next(updated)
		for _, c := range []*harness.Client{quits, bystander} {
			if c.Tools(); c.Unclaimed(updated) != nil {
				t.Errorf("a client with no subscription got %s", c.Unclaimed(updated))
			}
		}
	})
}

func TestEachClientHasItsOwnLogLevel(t *testing.T) {
	t.Parallel()
	w := worldOfFake(t, lastOldRevision)
	chatty, quiet := w.Connect(), w.Connect()
	chatty.Request("logging/setLevel", harness.Object{"level": "debug"}).Into(t, &struct{}{})
	quiet.Request("logging/setLevel", harness.Object{"level": "error"}).Into(t, &struct{}{})
	harness.Contains(t, quiet.Request("logging/setLevel", harness.Object{"level": "loud"}).Text(), `"loud" is not a log level`)
	for name, c := range map[string]*harness.Client{"chatty": chatty, "quiet": quiet} {
		for _, level := range []string{"debug", "critical"} {
			c.Text("fake__notify", harness.Object{"method": "notifications/message", "params": harness.Object{"level": level, "data": name + " " + level}})
		}
	}
	heard := strings.Join(chatty.Unclaimed("notifications/message"), "")
	harness.Contains(t, heard, "chatty debug", "chatty critical")
	harness.Lacks(t, heard, "quiet")
	heard = strings.Join(quiet.Unclaimed("notifications/message"), "")
	harness.Contains(t, heard, "quiet critical")
	harness.Lacks(t, heard, "debug", "chatty")
}
