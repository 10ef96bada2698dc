package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"contextd/proto"
	"contextd/proto/api"
)

const replHelp = `list_tools        list the tools
call NAME [JSON]  call a tool, such as: call read_file {"path": "README.md"}
help [NAME]       show this, or a tool's definition
quit, exit        leave`

func newReplCommand() *cobra.Command {
	var view proto.View
	cmd := &cobra.Command{
		Use:   "repl",
		Short: "Use tools at a prompt",
		Long:  "Use tools at a prompt, as one client, so that a server keeps its state from\ncall to call. Tab completes names, and Ctrl-C cancels a call.\n\n" + replHelp,
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			r := repl{cmd: cmd, view: view, keyboard: newConsole()}
			return r.run()
		},
	}
	addViewFlags(cmd, &view)
	return cmd
}

type repl struct {
	cmd      *cobra.Command
	view     proto.View
	keyboard *console
	session  *api.Session
}

func (r *repl) run() (err error) {
	if r.session, err = openSession(r.cmd, r.view, r.keyboard); err != nil {
		return err
	}
	defer func() { r.session.Close() }()
	if r.keyboard.interactive() {
		r.keyboard.editor.AutoCompleteCallback = r.complete
		r.cmd.PrintErrln("Type help for the commands.")
	}
	for {
		line, err := r.keyboard.readLine("mcp> ")
		if errors.Is(err, io.EOF) {
			r.cmd.Println()
			return nil
		}
		if err != nil {
			return err
		}
		verb, rest := firstWord(line)
		if verb = strings.ToLower(verb); verb == "quit" || verb == "exit" {
			return nil
		}
		ctx, stop := signal.NotifyContext(r.cmd.Context(), os.Interrupt)
		err = r.execute(ctx, verb, rest)
		stop()
		if errors.Is(err, context.Canceled) {
			r.cmd.Println("\nCancelled.")
		} else if err != nil && !errors.Is(err, errReported) {
			r.cmd.Println("Error:", err)
		}
	}
}

func firstWord(line string) (word, rest string) {
	if i := strings.IndexFunc(line, func(r rune) bool { return unicode.IsSpace(r) || r == '{' }); i >= 0 {
		return line[:i], strings.TrimSpace(line[i:])
	}
	return line, ""
}

func (r *repl) execute(ctx context.Context, verb, rest string) error {
	switch {
	case verb == "" && rest == "":
		return nil
	case verb == "help" && rest == "":
		r.cmd.Println(replHelp)
		return nil
	case verb == "call" && rest == "":
		return errors.New("usage: call NAME [JSON]")
	case verb != "call" && verb != "list_tools" && verb != "help":
		return fmt.Errorf("unknown command %q: type help", verb)
	}
	if err := r.reconnect(ctx); err != nil {
		return err
	}
	if verb == "call" {
		return r.call(ctx, rest)
	}
	tools, err := r.session.Tools(ctx)
	if err != nil {
		return err
	}
	if verb == "list_tools" {
		printTools(r.cmd, tools)
		return nil
	}
	for _, definition := range tools {
		if summarize(definition).Name == rest {
			return printJSON(r.cmd, definition)
		}
	}
	return fmt.Errorf("there is no tool %q: type list_tools", rest)
}

// reconnect outlives a daemon that stopped while the prompt waited. It asks
// first, because a call that may have run must never be sent again.
func (r *repl) reconnect(ctx context.Context) error {
	if err := r.session.Ping(ctx); !errors.Is(err, api.ErrSessionEnded) {
		return err
	}
	session, err := openSession(r.cmd, r.view, r.keyboard)
	if err == nil {
		r.session.Close()
		r.session = session
	}
	return err
}

func (r *repl) call(ctx context.Context, line string) error {
	name, text := firstWord(line)
	// The quotes that a shell needs are harmless here.
	toolArguments, err := parseArguments([]byte(strings.Trim(text, "'")))
	if err != nil {
		return err
	}
	result, err := r.session.Call(ctx, name, toolArguments)
	if err != nil {
		return err
	}
	return printResult(r.cmd, result, false)
}

// complete extends the word at the end of the line as far as its matches agree.
func (r *repl) complete(line string, position int, key rune) (string, int, bool) {
	if key != '\t' || position != len(line) {
		return "", 0, false
	}
	candidates := []string{"list_tools", "call ", "help", "quit", "exit"}
	if verb, _, found := strings.Cut(line, " "); found {
		tools, _ := r.session.Tools(r.cmd.Context())
		candidates = nil
		for _, definition := range tools {
			if name := summarize(definition).Name; !strings.ContainsFunc(name, unicode.IsControl) {
				candidates = append(candidates, verb+" "+name+" ")
			}
		}
	}
	common := ""
	for _, candidate := range candidates {
		if !strings.HasPrefix(candidate, line) {
			continue
		}
		if common == "" {
			common = candidate
		}
		for !strings.HasPrefix(candidate, common) {
			common = common[:len(common)-1]
		}
	}
	common = strings.ToValidUTF8(common, "")
	return common, len(common), len(common) > len(line)
}
