package secret

import (
	"path"
	"strings"
)

// Shaped reports whether a path's last name is one that usually holds credentials.
func Shaped(name string) bool {
	// Through upper case, because macOS also takes "ſ" for "s".
	name = strings.ToLower(strings.ToUpper(path.Base(name)))
	switch path.Ext(name) {
	case ".example", ".sample", ".template", ".pub":
		return false
	case ".pem", ".key", ".p12", ".pfx", ".ppk":
		return true
	}
	switch name {
	case ".env", ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials":
		return true
	}
	for _, key := range []string{"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"} {
		if rest, ok := strings.CutPrefix(name, key); ok {
			// id_rsa_work and id_rsa.bak are keys, but id_rsa_test.go is code.
			ext := path.Ext(rest)
			return ext == "" || ext == ".bak" || ext == ".old" || ext == ".orig"
		}
	}
	return strings.HasPrefix(name, ".env.")
}
