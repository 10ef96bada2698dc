package workbench

import (
	"context"
	"errors"
	"time"

	"contextd/builtin/workbench/tabs"
	"contextd/builtin/workbench/ui"
)

// actionLimit ends a call to a page that answers, but never finishes.
const actionLimit = 2 * time.Minute

// onPage runs work on the active tab's page. A dialog would halt the page, so
// any that opens meanwhile is answered, and is reported in the result.
func (s *server) onPage(ctx context.Context, acceptDialog bool, work func(context.Context, *tabs.Tab, ui.Page) (object, error)) (object, error) {
	select {
	case s.hands <- struct{}{}:
		defer func() { <-s.hands }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	tab, err := s.tabs.Active()
	if err != nil {
		return nil, err
	}
	frame, err := tab.Frame()
	if err != nil {
		return nil, tabError(tab, err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, actionLimit, errors.New("the page did not finish within two minutes"))
	defer cancel()
	var result object
	answered := tab.Window().Attend(acceptDialog)
	err = frame.Do(ctx, func(ctx context.Context) (err error) {
		result, err = work(ctx, tab, ui.Page{Frame: frame})
		return err
	})
	dialogs := answered()
	switch {
	case err != nil && frame.Problem() != nil:
		return nil, tabError(tab, err)
	case err != nil:
		return nil, err
	case len(dialogs) > 0:
		result["dialogs"] = dialogs
	}
	return result, nil
}
