package python

import "path/filepath"

const interpreter = `Scripts\python.exe`

// systemPythons prefers the launcher: "python" may be the Store's placeholder.
func systemPythons() []string { return []string{"py", "python"} }

func sitePackages(venv string) []string {
	return []string{filepath.Join(venv, "Lib", "site-packages")}
}
