package e2e

import (
	"encoding/json"
	"testing"

	"contextd/e2e/harness"
)

var answersEverything = harness.Object{"sampling": harness.Object{}, "elicitation": harness.Object{}, "roots": harness.Object{}}

func askArguments(method, text string) harness.Object {
	return harness.Object{"method": method, "params": harness.Object{"message": text}}
}

// callAndAnswer has the server ask something, and answers in the client's era.
func callAndAnswer(t *testing.T, c *harness.Client, revision, method string, answer harness.Object) harness.Message {
	t.Helper()
	params := harness.Object{"name": "fake__ask", "arguments": askArguments(method, "the question")}
	if revision != harness.Modern {
		call := c.Start("tools/call", params)
		question := c.Next(method)
		harness.Contains(t, question.Params, "the question")
		c.Answer(question, answer)
		return call.Wait()
	}
	var required struct {
		ResultType, RequestState string
		InputRequests            map[string]json.RawMessage
	}
	c.Request("tools/call", params).Into(t, &required)
	if required.ResultType != "input_required" || len(required.InputRequests) != 1 {
		t.Fatalf("got %+v", required)
	}
	for key, question := range required.InputRequests {
		harness.Contains(t, question, method, "the question")
		params["inputResponses"], params["requestState"] = harness.Object{key: answer}, required.RequestState
	}
	return c.Request("tools/call", params)
}

func TestSamplingAndElicitationGoToTheCaller(t *testing.T) {
	inEveryEraPair(t, func(t *testing.T, w *harness.World, client, _ string) {
		options := harness.ClientOptions{Revision: client, Capabilities: harness.Object{"sampling": harness.Object{}, "elicitation": harness.Object{}}}
		bystander, caller := w.ConnectWith(options), w.ConnectWith(options)
		bystander.Text("fake__echo", nil)
		for _, method := range []string{"sampling/createMessage", "elicitation/create"} {
			reply := callAndAnswer(t, caller, client, method, harness.Object{"n": json.Number("9007199254740993")})
			if reply.Text() != `{"n":9007199254740993}` {
				t.Errorf("%s: %s", method, reply.Raw)
			}
		}
		if bystander.Tools(); bystander.Unclaimed("the question") != nil {
			t.Error("another client was asked")
		}
	})
}

func TestAClientThatCannotAnswerRefuses(t *testing.T) {
	t.Parallel()
	for _, pair := range [][2]string{{lastOldRevision, lastOldRevision}, {harness.Modern, lastOldRevision}, {lastOldRevision, harness.Modern}} {
		c := worldOfFake(t, pair[1]).ConnectWith(harness.ClientOptions{Revision: pair[0]})
		harness.Contains(t, c.Call("fake__ask", askArguments("sampling/createMessage", "")).Text(), "does not support sampling/createMessage")
	}
}

func TestAnAmbiguousQuestionIsRefusedAndClientsThenTakeTurns(t *testing.T) {
	t.Parallel()
	w := worldOfFake(t, lastOldRevision)
	options := harness.ClientOptions{Capabilities: harness.Object{"elicitation": harness.Object{}}}
	holder, asker := w.ConnectWith(options), w.ConnectWith(options)
	held := startHeld(holder)
	harness.Contains(t, asker.Text("fake__ask", askArguments("elicitation/create", "secret")), "cannot tell which")

	again := asker.StartCall("fake__ask", askArguments("elicitation/create", "secret"))
	asker.Request("ping", nil)
	holder.Notify("notifications/cancelled", harness.Object{"requestId": held.ID})
	asker.Answer(asker.Next("elicitation/create"), harness.Object{"action": "accept"})
	harness.Contains(t, again.Wait().Text(), "accept")
	if holder.Unclaimed("secret") != nil {
		t.Error("the other client saw the question")
	}
}

func TestAParkedCallIsItsOwnClientsAndIsResumedOnce(t *testing.T) {
	t.Parallel()
	w := worldOfFake(t, lastOldRevision)
	options := harness.ClientOptions{Revision: harness.Modern, Capabilities: harness.Object{"elicitation": harness.Object{}}}
	owner, stranger := w.ConnectWith(options), w.ConnectWith(options)
	params := harness.Object{"name": "fake__ask", "arguments": askArguments("elicitation/create", "")}
	var required struct{ RequestState string }
	owner.Request("tools/call", params).Into(t, &required)
	params["requestState"], params["inputResponses"] = required.RequestState, harness.Object{"input_1": harness.Object{"action": "decline"}}

	harness.Contains(t, stranger.Request("tools/call", params).Text(), "requestState is unknown")
	harness.Contains(t, owner.Request("tools/call", params).Text(), "decline")
	harness.Contains(t, owner.Request("tools/call", params).Text(), "requestState is unknown")
}

func TestRootsReachTheServer(t *testing.T) {
	inEveryEraPair(t, func(t *testing.T, w *harness.World, client, _ string) {
		if client == harness.Modern {
			c := w.ConnectWith(harness.ClientOptions{Revision: client, Capabilities: answersEverything})
			harness.Contains(t, callAndAnswer(t, c, client, "roots/list", harness.Object{"roots": []harness.Object{{"uri": "file:///mine"}}}).Text(), "file:///mine")
			return
		}
		for _, folder := range []string{w.Folder("first"), w.Folder("second")} {
			c := w.ConnectWith(harness.ClientOptions{Roots: []string{folder}})
			harness.Contains(t, c.Text("fake__ask", harness.Object{"method": "roots/list"}), "file://"+folder)
		}
	})
}
