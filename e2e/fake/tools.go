package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
)

type arguments struct {
	Text, Method string
	Count        int
	Params       json.RawMessage
}

func text(text string) object { return object{"content": []object{{"type": "text", "text": text}}} }

// tools maps a name to its handler. One that returns nil sends no reply.
var tools = map[string]func(*server, request) object{
	"echo": func(_ *server, r request) object {
		if *journal != "" {
			record(r.Arguments.Text)
		}
		return text(r.Arguments.Text)
	},
	// big answers with count bytes.
	"big": func(s *server, r request) object {
		return s.raw(r, `{"jsonrpc":"2.0","id":$ID,"result":{"content":[{"type":"text","text":"`+strings.Repeat("x", r.Arguments.Count)+"\"}]}}\n")
	},
	"fail": func(_ *server, r request) object {
		result := text(r.Arguments.Text)
		result["isError"] = true
		return result
	},
	"info": func(*server, request) object {
		cwd, _ := os.Getwd()
		return text(encode(object{"pid": os.Getpid(), "cwd": cwd, "args": os.Args[1:], "env": os.Environ()}))
	},
	// received answers with the last lines that the server has read.
	"received": func(s *server, _ request) object {
		s.mu.Lock()
		defer s.mu.Unlock()
		return text(strings.Join(s.received, "\n"))
	},
	// write puts text on stdout as it is, but for $ID, which is the call's id.
	"write": func(s *server, r request) object { return s.raw(r, r.Arguments.Text) },
	// stderr logs text, count times or once.
	"stderr": func(_ *server, r request) object {
		fmt.Fprint(os.Stderr, strings.Repeat(r.Arguments.Text+"\n", max(1, r.Arguments.Count)))
		return text("logged")
	},
	// exit logs text, and exits with the code count.
	"exit": func(_ *server, r request) object {
		fmt.Fprintln(os.Stderr, r.Arguments.Text)
		os.Exit(r.Arguments.Count)
		return nil
	},
	// progress reports count steps.
	"progress": func(s *server, r request) object {
		for step := range r.Arguments.Count {
			s.progress(r, step+1)
		}
		return text("done")
	},
	// hold reports one step, and then waits until it is released or cancelled.
	"hold": func(s *server, r request) object {
		released := make(chan bool, 1)
		s.mu.Lock()
		s.held[string(r.id)] = released
		s.mu.Unlock()
		if s.progress(r, 1); !<-released {
			return nil
		}
		return text("released")
	},
	// held answers with how many calls are held, and release lets them go too.
	"held": func(s *server, _ request) object {
		s.mu.Lock()
		defer s.mu.Unlock()
		return text(fmt.Sprint(len(s.held)))
	},
	"release": func(s *server, _ request) object {
		s.mu.Lock()
		defer s.mu.Unlock()
		defer clear(s.held)
		for _, released := range s.held {
			released <- true
		}
		return text(fmt.Sprint(len(s.held)))
	},
	// ask puts method and params to the client, and answers with what it said.
	"ask": func(s *server, r request) object {
		params := r.Arguments.Params
		if params == nil {
			params = []byte("{}")
		}
		switch {
		case !modern():
			answer := s.ask(r.Arguments.Method, params)
			return text(string(answer.Result) + string(answer.Error))
		case r.RequestState == "asked":
			return text(string(r.InputResponses["question"]))
		}
		return object{"resultType": "input_required", "requestState": "asked", "inputRequests": object{"question": object{"method": r.Arguments.Method, "params": params}}}
	},
	// notify sends method and params as a notification.
	"notify": func(s *server, r request) object {
		params := object{}
		_ = json.Unmarshal(r.Arguments.Params, &params) // There may be none.
		s.announce(r.Arguments.Method, params)
		return text("sent")
	},
	// grow adds a tool named text.
	"grow": func(s *server, r request) object {
		s.mu.Lock()
		s.added = append(s.added, r.Arguments.Text)
		s.mu.Unlock()
		s.announce("notifications/tools/list_changed", object{})
		return text("grown")
	},
}

// raw sends text in place of a reply.
func (s *server) raw(r request, text string) (none object) {
	s.write(strings.ReplaceAll(text, "$ID", string(r.id)))
	return none
}

func record(line string) {
	file, err := os.OpenFile(*journal, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		panic(err)
	}
	defer file.Close()
	fmt.Fprintln(file, line)
}

func (s *server) progress(r request, step int) {
	if r.Meta.ProgressToken != nil {
		s.notify("notifications/progress", object{"progressToken": r.Meta.ProgressToken, "progress": step, "total": max(step, r.Arguments.Count), "message": r.Arguments.Text})
	}
}

func (s *server) announce(method string, params object) {
	s.mu.Lock()
	if s.listener != nil && method != "notifications/message" {
		params["_meta"] = object{subscriptionID: s.listener}
	}
	s.mu.Unlock()
	s.notify(method, params)
}
