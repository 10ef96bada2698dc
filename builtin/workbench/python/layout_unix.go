//go:build unix

package python

import (
	"os"
	"path/filepath"
)

const interpreter = "bin/python"

func systemPythons() []string { return []string{"python3", "python"} }

func sitePackages(venv string) []string {
	var sites []string
	versions, _ := os.ReadDir(filepath.Join(venv, "lib"))
	for _, version := range versions {
		sites = append(sites, filepath.Join(venv, "lib", version.Name(), "site-packages"))
	}
	return sites
}
