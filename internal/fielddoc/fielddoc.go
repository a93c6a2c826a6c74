// Package fielddoc reads the doc comments of structs, so that terminal help,
// schemas and reference pages can't drift from the code.
package fielddoc

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
)

// Docs maps "Type" and "Type.Field" to their comments. Each paragraph is one
// line, and the Go name that starts a comment is dropped.
type Docs map[string]string

// Parse reads a Go file that the caller has embedded, and so knows to be valid.
func Parse(source string) Docs {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.ParseComments)
	if err != nil {
		panic(err)
	}
	docs := Docs{}
	var typeName string
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.GenDecl:
			spec, isType := node.Specs[0].(*ast.TypeSpec)
			if isType {
				typeName = spec.Name.Name
				docs[typeName] = sentence(typeName, node.Doc)
			}
			return isType
		case *ast.Field:
			for _, name := range node.Names {
				docs[typeName+"."+name.Name] = sentence(name.Name, node.Doc)
			}
		case *ast.FuncDecl:
			return false
		}
		return true
	})
	return docs
}

func sentence(name string, comment *ast.CommentGroup) string {
	paragraphs := strings.Split(strings.TrimSpace(comment.Text()), "\n\n")
	for i, p := range paragraphs {
		paragraphs[i] = strings.ReplaceAll(p, "\n", " ")
	}
	text := strings.TrimPrefix(strings.Join(paragraphs, "\n"), name+" ")
	text = strings.TrimPrefix(strings.TrimPrefix(text, "is "), "are ")
	if text == "" {
		return ""
	}
	return strings.ToUpper(text[:1]) + text[1:]
}
