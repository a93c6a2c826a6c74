package adopt

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rbacgen/rbacgen/internal/diag"
	"github.com/rbacgen/rbacgen/internal/dropin"
	"github.com/rbacgen/rbacgen/internal/load"
)

// Command is a controller-gen command in a Makefile. Its words are as they were written.
type Command struct {
	Position diag.Position
	// Rest is the command less its RBAC, or "" if that leaves no generator.
	Rest string
	// DropIn is the rbacgen command that writes the same file.
	DropIn string

	parsed dropin.Command
}

var (
	assignment = regexp.MustCompile(`^(?:export\s+)?(\w+)\s*[:?]*=\s*(.*?)\s*(?:#.*)?$`)
	variable   = regexp.MustCompile(`\$[({](\w+)[)}]`)
	shellWord  = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\S)+`)
	quotes     = strings.NewReplacer(`"`, "", "'", "")
)

// readMakefiles finds controller-gen's RBAC commands. It expands plain variables and runs nothing.
func readMakefiles(dir, root string, findings *diag.List) []Command {
	var paths []string
	for _, pattern := range []string{"[Mm]akefile", "GNUmakefile", "*.mk", "hack/*.mk", "hack/*/*.mk", "make/*.mk"} {
		matches, _ := fs.Glob(os.DirFS(root), pattern) // The patterns are valid.
		paths = append(paths, matches...)
	}
	variables, recipes := map[string]string{}, []line{}
	for _, path := range paths {
		for _, l := range readLines(filepath.Join(root, path), load.Rel(dir, filepath.Join(root, path))) {
			if match := assignment.FindStringSubmatch(l.text); match != nil {
				variables[match[1]] = match[2]
			} else if strings.HasPrefix(l.text, "\t") && strings.Contains(l.text, " rbac:") && !strings.HasPrefix(strings.TrimSpace(l.text), "#") {
				recipes = append(recipes, l)
			}
		}
	}
	var commands []Command
	for _, l := range recipes {
		if command, ok := parseCommand(l, variables); ok {
			commands = append(commands, command)
		} else {
			findings.Warnf(l.position, "", "can't tell which packages this command reads, so all of the module is read; check that, and set packages in the config if it is too much")
		}
	}
	return commands
}

type line struct {
	position diag.Position
	text     string
}

// readLines joins continued lines. A file that can't be read has none.
func readLines(path, name string) []line {
	data, _ := os.ReadFile(path)
	var lines []line
	continued := false
	for i, text := range strings.Split(strings.TrimPrefix(string(data), "\ufeff"), "\n") {
		if !continued {
			lines = append(lines, line{position: diag.Position{File: name, Line: i + 1}})
		}
		text, continued = strings.CutSuffix(strings.TrimSuffix(text, "\r"), `\`)
		last := &lines[len(lines)-1]
		if last.text != "" {
			text = " " + strings.TrimSpace(text)
		}
		last.text += text
	}
	return lines
}

func parseCommand(l line, variables map[string]string) (Command, bool) {
	words := shellWord.FindAllString(l.text, -1)
	if comment := slices.IndexFunc(words, func(word string) bool { return word[0] == '#' }); comment >= 0 {
		words = words[:comment]
	}
	expand := func(text string) string {
		for range 10 { // Deeper than any sane Makefile, and an end to a variable that names itself.
			text = variable.ReplaceAllStringFunc(text, func(use string) string {
				if value, ok := variables[use[2:len(use)-1]]; ok {
					return value
				}
				return use
			})
		}
		return quotes.Replace(text)
	}
	// Each word is sorted by what it expands to, and printed as it was written.
	var ours, theirs, arguments []string
	others := false
	for _, word := range words[1:] {
		forUs, forThem := dropin.Split(strings.Fields(expand(word)))
		if len(forUs) > 0 {
			ours, arguments = append(ours, word), append(arguments, strings.Join(forUs, " "))
		}
		if others = others || forThem != nil; forThem != nil || !strings.Contains(expand(word), "rbac:") {
			theirs = append(theirs, word)
		}
	}
	command := Command{Position: l.position, DropIn: "rbacgen " + strings.Join(ours, " ")}
	if others {
		command.Rest = words[0] + " " + strings.Join(theirs, " ")
	}
	var err error
	command.parsed, err = dropin.Parse(arguments, nil)
	return command, err == nil && !strings.Contains(strings.Join(command.parsed.Paths, ""), "$")
}
