// Package sarif turns findings into a SARIF 2.1.0 log, the format that code
// scanning services read.
package sarif

import (
	"net/url"
	"slices"

	"github.com/rbacgen/rbacgen/internal/diag"
)

// Rule describes a check.
type Rule struct {
	// Name is the Check of its findings.
	Name string
	// Summary is one sentence. Help is Markdown, and may be empty.
	Summary, Help string
}

// Log is a SARIF file, ready for encoding/json.
type Log struct {
	Schema  string `json:"$schema"`
	Version string `json:"version"`
	Runs    []run  `json:"runs"`
}

type run struct {
	Tool    tool     `json:"tool"`
	Results []result `json:"results"`
}

type tool struct {
	Driver driver `json:"driver"`
}

type driver struct {
	Name  string       `json:"name"`
	Rules []descriptor `json:"rules"`
}

type descriptor struct {
	ID               string  `json:"id"`
	ShortDescription message `json:"shortDescription"`
	Help             message `json:"help,omitzero"`
}

type message struct {
	Text     string `json:"text"`
	Markdown string `json:"markdown,omitempty"`
}

type result struct {
	RuleID    string        `json:"ruleId,omitempty"`
	RuleIndex *int          `json:"ruleIndex,omitempty"`
	Level     diag.Severity `json:"level"`
	Message   message       `json:"message"`
	Locations []location    `json:"locations,omitempty"`
}

type location struct {
	PhysicalLocation physicalLocation `json:"physicalLocation"`
}

type physicalLocation struct {
	ArtifactLocation artifactLocation `json:"artifactLocation"`
	Region           region           `json:"region,omitzero"`
}

type artifactLocation struct {
	URI string `json:"uri"`
}

type region struct {
	StartLine   int `json:"startLine"`
	StartColumn int `json:"startColumn,omitempty"`
}

// New returns the log of one run of a tool, such as "rbacgen lint". Files keep
// the findings' relative paths, which services resolve from the top of the repository.
func New(toolName string, rules []Rule, findings diag.List) Log {
	r := run{Tool: tool{driver{Name: toolName, Rules: []descriptor{}}}, Results: []result{}}
	for _, rule := range rules {
		r.Tool.Driver.Rules = append(r.Tool.Driver.Rules, descriptor{rule.Name, message{Text: rule.Summary}, message{rule.Help, rule.Help}})
	}
	for _, f := range findings {
		entry := result{RuleID: f.Check, Level: f.Severity, Message: message{Text: f.Message}, Locations: locations(f.Position)}
		if i := slices.IndexFunc(rules, func(rule Rule) bool { return rule.Name == f.Check }); i >= 0 {
			entry.RuleIndex = &i
		}
		r.Results = append(r.Results, entry)
	}
	return Log{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []run{r}}
}

func locations(pos diag.Position) []location {
	if pos.File == "" {
		return nil
	}
	uri := url.URL{Path: pos.File}
	return []location{{physicalLocation{artifactLocation{uri.String()}, region{pos.Line, pos.Column}}}}
}
