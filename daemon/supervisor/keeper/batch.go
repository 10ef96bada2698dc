package keeper

import (
	"errors"
	"strings"
)

// BatchCommandLine returns the command line on which cmd.exe runs a .cmd or .bat
// launcher, such as npx.cmd, with every argument kept as text.
//
// The line is parsed by cmd.exe, again where the launcher forwards %*, and last
// by the real program. All three agree on quotes and on "" for a quote within
// them. Only cmd.exe's % acts inside quotes, so each is followed by an empty
// substring of %cd%, which leaves no pair of them around a variable's name.
func BatchCommandLine(script string, args []string) (string, error) {
	var line strings.Builder
	line.WriteString(`cmd.exe /d /e:on /v:off /s /c "`)
	for i, arg := range append([]string{script}, args...) {
		if strings.ContainsAny(arg, "\r\n\x00") {
			return "", errors.New("an argument with a line break cannot be passed to the batch file " + script)
		}
		if i > 0 {
			line.WriteByte(' ')
		}
		writeBatchWord(&line, arg)
	}
	line.WriteByte('"')
	return line.String(), nil
}

func writeBatchWord(line *strings.Builder, word string) {
	line.WriteByte('"')
	backslashes := 0
	for _, c := range []byte(word) {
		switch c {
		case '"':
			line.WriteString(strings.Repeat(`\`, backslashes) + `""`)
		case '%':
			line.WriteString(`%%cd:~,%`)
		default:
			line.WriteByte(c)
		}
		if c == '\\' {
			backslashes++
		} else {
			backslashes = 0
		}
	}
	line.WriteString(strings.Repeat(`\`, backslashes) + `"`)
}
