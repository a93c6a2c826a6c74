package main

import (
	"testing"

	"github.com/rbacgen/rbacgen/internal/lint"
)

func TestDocsOfChecks(t *testing.T) {
	checkGenerated(t, "docs/lint.md", "checks", lint.Reference())
}
