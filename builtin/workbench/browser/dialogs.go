package browser

import (
	"fmt"
	"sync"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
)

// Dialog is an alert, confirm or prompt. It halts its tab until it is answered.
type Dialog struct {
	Kind    string `json:"kind"`
	Message string `json:"message"`
	Default string `json:"default"`
}

type dialogs struct {
	mu      sync.Mutex
	waiting *Dialog
	// attendants are the agents' calls in progress, which cannot wait for a person.
	attendants map[*attendant]struct{}
}

type attendant struct {
	accept   bool
	answered []string
}

// Dialog returns the dialog that waits for a person, if any.
func (w *Window) Dialog() *Dialog {
	w.dialogs.mu.Lock()
	defer w.dialogs.mu.Unlock()
	return w.dialogs.waiting
}

// Answer closes the dialog. It fails if someone else was quicker.
func (w *Window) Answer(accept bool, text string) error {
	_, err := cdp.Call(w.life, w.page, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: accept, PromptText: text})
	return err
}

// Attend answers dialogs until done is called, which tells what they said. One
// that is already open was not the caller's doing, and so is never accepted.
func (w *Window) Attend(accept bool) (done func() []string) {
	d, a := &w.dialogs, &attendant{accept: accept}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.attendants == nil {
		d.attendants = map[*attendant]struct{}{}
	}
	d.attendants[a] = struct{}{}
	if d.waiting != nil {
		a.answered = append(a.answered, d.waiting.report(false))
		go w.Answer(false, "") //nolint:errcheck // Then it is closed anyway.
	}
	return func() []string {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.attendants, a)
		return a.answered
	}
}

func (d Dialog) report(accepted bool) string {
	outcome := "dismissed"
	if accepted {
		outcome = "accepted"
	}
	return fmt.Sprintf("%s %s: %s", outcome, d.Kind, d.Message)
}

func (w *Window) dialogOpened(dialog Dialog) {
	const mostReported = 20
	d := &w.dialogs
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.attendants) == 0 {
		d.waiting = &dialog
		go w.options.DialogChanged()
		return
	}
	accept := false
	for a := range d.attendants {
		accept = accept || a.accept
	}
	for a := range d.attendants {
		if len(a.answered) < mostReported {
			a.answered = append(a.answered, dialog.report(accept))
		}
	}
	go w.Answer(accept, dialog.Default) //nolint:errcheck // Then it is closed anyway.
}

func (w *Window) dialogClosed() {
	w.dialogs.mu.Lock()
	defer w.dialogs.mu.Unlock()
	if w.dialogs.waiting != nil {
		w.dialogs.waiting = nil
		go w.options.DialogChanged()
	}
}
