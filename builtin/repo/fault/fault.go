// Package fault names the kinds of error that the repository tools report.
package fault

import (
	"errors"
	"fmt"
)

// Kind is the word that an error result starts with. Clients match on it.
type Kind string

// The kinds of error.
const (
	ToolNotFound      Kind = "ToolNotFoundError"
	InvalidParameters Kind = "InvalidParametersError"
	PathContainment   Kind = "PathContainmentError"
	FileNotFound      Kind = "FileNotFoundError"
	GitNotAvailable   Kind = "GitNotAvailableError"
	GitRefNotFound    Kind = "GitRefNotFoundError"
	NotText           Kind = "NotTextError"
	SecretFile        Kind = "SecretFileError"
	Internal          Kind = "InternalError"
)

// Error is a failure with a kind and a message that says what to do next.
type Error struct {
	Kind    Kind
	Message string
}

func (e *Error) Error() string { return string(e.Kind) + ": " + e.Message }

// Errorf returns an error of this kind.
func (k Kind) Errorf(format string, args ...any) error {
	return &Error{Kind: k, Message: fmt.Sprintf(format, args...)}
}

// Of returns err as an Error. One that has no kind is Internal.
func Of(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return &Error{Kind: Internal, Message: err.Error() + ". Try the call again; `contextd logs repo` may say more"}
}
