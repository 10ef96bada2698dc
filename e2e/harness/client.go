package harness

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Modern is the revision that has no handshake.
const Modern = "2026-07-28"

// Client is a plain MCP client on a program's stdio. It keeps every message as
// bytes, and its methods may be called from several goroutines.
type Client struct {
	t       testing.TB
	Cmd     *exec.Cmd
	options ClientOptions
	// Initialized is the reply to initialize.
	Initialized Message

	writing sync.Mutex
	stdin   io.WriteCloser
	stderr  bytes.Buffer
	exited  chan struct{}

	mu     sync.Mutex
	lastID int
	// waiting has a channel for each open request, and inbox all other messages.
	waiting map[string]chan Message
	inbox   []Message
	arrived chan struct{}
}

// ClientOptions say how a client launches the shim, and what it says of itself.
type ClientOptions struct {
	// Args are the shim's flags. Dir defaults to the project; Env adds to the world's.
	Args []string
	Dir  string
	Env  []string
	// Name defaults to "test", and Revision to 2025-11-25.
	Name, Revision string
	Capabilities   Object
	// Roots, if not nil, are the folders given in answer to roots/list.
	Roots []string
	// Silent leaves the handshake to the test.
	Silent bool
}

// Connect launches a shim with flags, and shakes hands.
func (w *World) Connect(args ...string) *Client {
	w.T.Helper()
	return w.ConnectWith(ClientOptions{Args: args})
}

// ConnectWith launches a shim.
func (w *World) ConnectWith(options ClientOptions) *Client {
	w.T.Helper()
	cmd := w.Command(Program("context-server"), options.Args...)
	cmd.Dir, cmd.Env = cmp.Or(options.Dir, cmd.Dir), append(cmd.Env, options.Env...)
	return Launch(w.T, cmd, options)
}

// Launch starts any MCP server, and closes it when the test ends.
func Launch(t testing.TB, cmd *exec.Cmd, options ClientOptions) *Client {
	t.Helper()
	options.Name, options.Revision = cmp.Or(options.Name, "test"), cmp.Or(options.Revision, "2025-11-25")
	capabilities := Object{}
	if maps.Copy(capabilities, options.Capabilities); options.Roots != nil {
		capabilities["roots"] = Object{"listChanged": true}
	}
	options.Capabilities = capabilities
	c := &Client{t: t, Cmd: cmd, options: options, exited: make(chan struct{}), waiting: map[string]chan Message{}, arrived: make(chan struct{})}
	var err error
	c.stdin, err = cmd.StdinPipe()
	Check(t, err)
	stdout, err := cmd.StdoutPipe()
	Check(t, err)
	cmd.Stderr, cmd.WaitDelay = &c.stderr, time.Second
	Check(t, cmd.Start())
	go c.read(stdout)
	t.Cleanup(c.Kill)
	if !options.Silent && options.Revision != Modern {
		c.Initialized = c.Request("initialize", Object{"protocolVersion": options.Revision, "capabilities": capabilities, "clientInfo": c.info()})
		c.Notify("notifications/initialized", nil)
	}
	return c
}

func (c *Client) info() Object { return Object{"name": c.options.Name, "version": "1"} }

func (c *Client) read(stdout io.Reader) {
	defer close(c.exited)
	for lines := bufio.NewReaderSize(stdout, 64<<10); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			_ = c.Cmd.Wait() // Close reports the exit code.
			return
		}
		m := Message{Raw: bytes.TrimSpace(line)}
		if err := json.Unmarshal(line, &m); err != nil && line[0] != '[' {
			c.t.Errorf("the client was sent %.200q: %v", line, err)
		}
		if m.Method == "roots/list" && c.options.Roots != nil {
			roots := []Object{}
			for _, root := range c.options.Roots {
				roots = append(roots, Object{"uri": "file://" + root})
			}
			go c.Answer(m, Object{"roots": roots})
			continue
		}
		c.deliver(m)
	}
}

func (c *Client) deliver(m Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if reply := c.waiting[string(m.ID)]; reply != nil && m.Method == "" {
		delete(c.waiting, string(m.ID))
		reply <- m
		return
	}
	c.inbox = append(c.inbox, m)
	close(c.arrived)
	c.arrived = make(chan struct{})
}

// SendLine writes text and a newline, as they are. A program that has gone
// shows in the wait for its reply.
func (c *Client) SendLine(text string) {
	c.writing.Lock()
	defer c.writing.Unlock()
	_, _ = io.WriteString(c.stdin, text+"\n")
}

func (c *Client) send(message Object) {
	message["jsonrpc"] = "2.0"
	c.SendLine(JSON(message))
}

// Notify sends a notification.
func (c *Client) Notify(method string, params Object) {
	message := Object{"method": method}
	if params != nil {
		message["params"] = params
	}
	c.send(message)
}

// Answer replies to a request that Next returned.
func (c *Client) Answer(request Message, result any) {
	c.send(Object{"id": request.ID, "result": result})
}

// Pending is a request that has been sent.
type Pending struct {
	ID     int
	client *Client
	reply  chan Message
}

// Start sends a request, with the _meta that the client's revision calls for.
func (c *Client) Start(method string, params Object) Pending {
	whole := Object{}
	if maps.Copy(whole, params); c.options.Revision == Modern {
		const prefix = "io.modelcontextprotocol/"
		meta := Object{prefix + "protocolVersion": Modern, prefix + "clientInfo": c.info(), prefix + "clientCapabilities": c.options.Capabilities}
		given, _ := params["_meta"].(Object)
		maps.Copy(meta, given)
		whole["_meta"] = meta
	}
	c.mu.Lock()
	c.lastID++
	p := Pending{c.lastID, c, make(chan Message, 1)}
	c.waiting[fmt.Sprint(p.ID)] = p.reply
	c.mu.Unlock()
	c.send(Object{"id": p.ID, "method": method, "params": whole})
	return p
}

// Wait returns the reply. If none comes it fails the test, and returns an error.
func (p Pending) Wait() Message {
	p.client.t.Helper()
	m, err := p.Reply()
	if err != nil {
		p.client.t.Error(err)
		return Message{Error: &RPCError{Message: "no reply"}}
	}
	return m
}

// Reply returns the reply, or why none came.
func (p Pending) Reply() (Message, error) {
	select {
	case m := <-p.reply:
		return m, nil
	case <-p.client.exited:
		if len(p.reply) > 0 {
			return <-p.reply, nil
		}
		return Message{}, fmt.Errorf("the program exited owing reply %d: %s", p.ID, &p.client.stderr)
	case <-time.After(Patience):
		return Message{}, fmt.Errorf("no reply to request %d", p.ID)
	}
}

// Answered reports whether the reply has come, and Wait has not yet taken it.
func (p Pending) Answered() bool { return len(p.reply) > 0 }

// Request sends a request and waits for its reply.
func (c *Client) Request(method string, params Object) Message {
	c.t.Helper()
	return c.Start(method, params).Wait()
}

// StartCall begins a tool call.
func (c *Client) StartCall(tool string, arguments Object) Pending {
	if arguments == nil {
		arguments = Object{}
	}
	return c.Start("tools/call", Object{"name": tool, "arguments": arguments})
}

// Call calls a tool, and returns the reply whatever it is.
func (c *Client) Call(tool string, arguments Object) Message {
	c.t.Helper()
	return c.StartCall(tool, arguments).Wait()
}

// Text calls a tool that must succeed, and returns its text.
func (c *Client) Text(tool string, arguments Object) string {
	c.t.Helper()
	reply := c.Call(tool, arguments)
	if reply.Failed() {
		c.t.Fatalf("%s failed: %.2000s", tool, reply.Raw)
	}
	return reply.Text()
}

// Decode calls a tool that must succeed, and reads its text as JSON.
func (c *Client) Decode(tool string, arguments Object, into any) {
	c.t.Helper()
	Check(c.t, json.Unmarshal([]byte(c.Text(tool, arguments)), into))
}

// Tools returns the listed names.
func (c *Client) Tools() []string {
	c.t.Helper()
	var list struct{ Tools []struct{ Name string } }
	c.Request("tools/list", nil).Into(c.t, &list)
	var names []string
	for _, tool := range list.Tools {
		names = append(names, tool.Name)
	}
	return names
}

// Next takes the first unclaimed message with that method, waiting for one if
// need be. The method "" stands for a reply to something sent by SendLine.
func (c *Client) Next(method string) Message {
	c.t.Helper()
	for timeout := time.After(Patience); ; {
		c.mu.Lock()
		i, arrived := slices.IndexFunc(c.inbox, func(m Message) bool { return m.Method == method }), c.arrived
		if i >= 0 {
			defer c.mu.Unlock()
			m := c.inbox[i]
			c.inbox = slices.Delete(c.inbox, i, i+1)
			return m
		}
		c.mu.Unlock()
		select {
		case <-arrived:
		case <-timeout:
			c.t.Fatalf("no message with the method %q came; unclaimed: %.2000s", method, c.Unclaimed(""))
		}
	}
}

// Unclaimed lists the messages that Next has not taken and whose text has part.
func (c *Client) Unclaimed(part string) (lines []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range c.inbox {
		if strings.Contains(string(m.Raw), part) {
			lines = append(lines, string(m.Raw))
		}
	}
	return lines
}

// Close ends the program's input, and waits for it to exit.
func (c *Client) Close() Outcome {
	c.t.Helper()
	c.stdin.Close()
	select {
	case <-c.exited:
	case <-time.After(Patience):
		c.t.Fatal("the program did not exit at the end of its input")
	}
	return Outcome{Stderr: c.stderr.String(), Code: c.Cmd.ProcessState.ExitCode()}
}

// Kill ends the program at once.
func (c *Client) Kill() {
	c.stdin.Close()
	_ = c.Cmd.Process.Kill() // It may have exited already.
	<-c.exited
}
