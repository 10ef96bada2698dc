package supervisor

import (
	"context"
	"fmt"
	"os"

	"golang.org/x/sys/windows"
)

// ReadLoginShell returns the environment that Windows gives a new logon, and
// not that of whichever client started the daemon. Even with an error the
// result is usable.
func ReadLoginShell(context.Context) ([]string, error) {
	session := parseEnvironment(os.Environ()).only(isAmbient)
	var token windows.Token
	err := windows.OpenProcessToken(windows.CurrentProcess(), windows.TOKEN_QUERY|windows.TOKEN_DUPLICATE|windows.TOKEN_IMPERSONATE, &token)
	var logon []string
	if err == nil {
		defer token.Close()
		logon, err = token.Environ(false)
	}
	if err != nil {
		return session.list(), fmt.Errorf("reading the user's environment: %w", err)
	}
	return parseEnvironment(logon).over(session).list(), nil
}
