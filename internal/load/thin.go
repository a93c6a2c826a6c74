package load

import (
	"bytes"
	"go/scanner"
	"go/token"
)

// A syntax tree takes twenty times the memory of its source, and most of the
// time of a run. These functions drop the code that can't bear on any marker.

// throughLastMarker cuts off the file after the declaration that follows its
// last marker. If what is left parses, the cut fell between two declarations.
func throughLastMarker(src []byte) []byte {
	end := max(bytes.LastIndex(src, []byte("rbac:")), 0)
	for _, next := range []string{"\n}", "\n"} {
		i := bytes.Index(src[end:], []byte(next))
		if i < 0 {
			return src
		}
		end += i + len(next)
	}
	if mayHoldMarker(src[end:]) {
		return src
	}
	return src[:end]
}

func mayHoldMarker(src []byte) bool {
	var found hints
	found.scan(src)
	return found.mayHoldMarker
}

type span struct{ start, end int }

// thinned returns src with blanks for each declaration that is neither holding a
// marker nor beside one, and for the inside of each outermost block without one.
// Every position stays the same.
func thinned(src []byte) []byte {
	declarations, blocks := outline(src)
	thin := bytes.Clone(src)
	marked := func(s span) bool { return mayHoldMarker(src[s.start:s.end]) }
	blank := func(s span) {
		for i := s.start; i < s.end; i++ {
			if thin[i] != '\n' {
				thin[i] = ' '
			}
		}
	}
	for _, block := range blocks {
		if !marked(block) {
			blank(block)
		}
	}
	// The first is the package clause, and the last is what follows the last declaration.
	for i := 1; i+1 < len(declarations); i++ {
		if !marked(span{declarations[i-1].start, declarations[i+1].end}) {
			blank(declarations[i])
		}
	}
	return thin
}

// outline finds, from tokens alone, the top-level declarations with the comments
// before them, and the insides of their outermost braces and groups.
func outline(src []byte) (declarations, blocks []span) {
	file := token.NewFileSet().AddFile("", -1, len(src))
	var s scanner.Scanner
	s.Init(file, src, nil, 0)
	depth, start, opened, previous := 0, 0, -1, token.ILLEGAL
	for pos, tok, _ := s.Scan(); tok != token.EOF; pos, tok, _ = s.Scan() {
		switch offset := file.Offset(pos); tok {
		case token.LBRACE, token.LPAREN, token.LBRACK:
			isGroup := tok == token.LPAREN && (previous == token.VAR || previous == token.CONST || previous == token.TYPE)
			if depth++; depth == 1 && (tok == token.LBRACE || isGroup) {
				opened = offset + 1
			}
		case token.RBRACE, token.RPAREN, token.RBRACK:
			if depth--; depth == 0 && opened >= 0 {
				blocks, opened = append(blocks, span{opened, offset}), -1
			}
		case token.SEMICOLON:
			if end := min(offset+1, len(src)); depth == 0 {
				declarations, start = append(declarations, span{start, end}), end
			}
		}
		previous = tok
	}
	return append(declarations, span{start, len(src)}), blocks
}
