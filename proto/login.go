package proto

// Login asks to sign in to a remote server.
type Login struct {
	// Env supplies the entry's variables, ahead of the login shell.
	Env []string `json:"env,omitempty"`
}
