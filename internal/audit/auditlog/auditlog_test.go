package auditlog_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/rbacgen/rbacgen/internal/audit/auditlog"
)

var manager = auditlog.Account{Namespace: "demo", Name: "manager"}

func line(user, fields string) string {
	return fmt.Sprintf(`{"kind":"Event","user":{"username":"system:serviceaccount:%s"},%s}`+"\n", user, fields)
}

const getPod = `"verb":"get","objectRef":{"resource":"pods","namespace":"a","name":"b"}`

func read(log string, account auditlog.Account) (requests []string, warnings string, err error) {
	findings, err := auditlog.Read("log", strings.NewReader(log), account, func(r auditlog.Request) {
		text := fmt.Sprintf("%d %s %s/%s%s %s/%s", r.Position.Line, r.Verb, r.Group, r.Resource, r.URL, r.Namespace, r.Name)
		if r.Denied {
			text += " denied"
		}
		requests = append(requests, text)
	})
	return requests, findings.Error(), err
}

func TestRequests(t *testing.T) {
	for name, test := range map[string]struct {
		fields string
		want   []string
	}{
		"subresource": {
			`"verb":"update","objectRef":{"apiGroup":"apps","resource":"deployments","subresource":"status","namespace":"a","name":"b"}`,
			[]string{"1 update apps/deployments/status a/b"},
		},
		"create has no name": {`"verb":"create","objectRef":{"resource":"pods","namespace":"a","name":"b"}`, []string{"1 create /pods a/"}},
		"apply that creates": {
			`"verb":"patch","objectRef":{"resource":"pods","namespace":"a","name":"b"},"responseStatus":{"code":201}`,
			[]string{"1 patch /pods a/b", "1 create /pods a/b"},
		},
		"denied":      {getPod + `,"annotations":{"authorization.k8s.io/decision":"forbid"}`, []string{"1 get /pods a/b denied"}},
		"path":        {`"verb":"get","requestURI":"/metrics?x=1"`, []string{"1 get //metrics /"}},
		"discovery":   {`"verb":"get","requestURI":"/apis/apps/v1?timeout=32s"`, nil},
		"self review": {`"verb":"create","objectRef":{"resource":"selfsubjectaccessreviews"}`, nil},
		"impersonation": {
			getPod + `,"impersonatedUser":{"username":"ann","groups":["ops","system:authenticated"]}`,
			[]string{"1 impersonate /users /ann", "1 impersonate /groups /ops"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, _, err := read(line("demo:manager", test.fields), manager)
			if err != nil || !slices.Equal(got, test.want) {
				t.Errorf("got %q, %v; want %q", got, err, test.want)
			}
		})
	}
}

func TestAccounts(t *testing.T) {
	log := line("demo:manager", getPod) + line("other:manager", getPod) + line("demo:manager-2", getPod)
	for text, want := range map[string]int{"demo/manager": 1, "demo:manager": 1, "system:serviceaccount:demo:manager": 1, "manager": 2} {
		account, err := auditlog.ParseAccount(text)
		if err != nil {
			t.Fatal(err)
		}
		if got, _, err := read(log, account); err != nil || len(got) != want {
			t.Errorf("%s: got %q, %v; want %d requests", text, got, err, want)
		}
	}
}

func TestEncodings(t *testing.T) {
	ours := line("demo:manager", getPod)
	plain := line("demo:other", getPod) + ours
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	if _, err := io.WriteString(zipper, plain); err != nil || zipper.Close() != nil {
		t.Fatal("can't compress the log")
	}
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	if err != nil {
		t.Fatal(err)
	}
	for name, log := range map[string]string{
		"gzip":             zipped.String(),
		"UTF-16":           wide,
		"byte order mark":  "\ufeff" + plain,
		"CRLF":             strings.ReplaceAll(plain, "\n", "\r\n"),
		"no final newline": strings.TrimSpace(plain),
		"event list":       "\n" + `{"kind":"EventList","items":[` + strings.TrimSpace(ours) + "]}\n",
		"long line":        "\n" + line("demo:manager", getPod+`,"responseObject":"`+strings.Repeat("x", 3<<20)+`"`),
	} {
		if got, _, err := read(log, manager); err != nil || !slices.Equal(got, []string{"2 get /pods a/b"}) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestBadLogs(t *testing.T) {
	ours := line("demo:manager", getPod)
	for log, want := range map[string]string{
		ours + "oops\n" + ours:               "log:2: error: this line is not a JSON object",
		"{\n  \"verb\": \"get\"\n}":          "log:1: error: this line is not a JSON object",
		`{"message":"wrapped"}`:              "log:1: error: this line is not an audit event",
		line("demo:manager", `"verb":"GET"`): `log:1: error: no API server writes the verb "GET"`,
		line("a:b", getPod):                  "pass --service-account with one that the log has, such as a/b",
		"":                                   "the log names no ServiceAccount at all",
	} {
		if _, _, err := read(log, manager); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", log, err, want)
		}
	}
}

func TestLogThatIsStillWritten(t *testing.T) {
	ours := line("demo:manager", getPod)
	got, warnings, err := read(ours+ours[:40], manager)
	if want := "log:2: warning: the last line is cut short, and is left out"; err != nil || len(got) != 1 || warnings != want {
		t.Errorf("got %q, %q, %v; want one request and %q", got, warnings, err, want)
	}
}

// BenchmarkRead reads a log in which one line in twenty is the account's.
func BenchmarkRead(b *testing.B) {
	fields := getPod + `,"userAgent":"` + strings.Repeat("x", 700) + `"`
	log := strings.Repeat(strings.Repeat(line("kube-system:other", fields), 19)+line("demo:manager", fields), 1000)
	b.SetBytes(int64(len(log)))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := auditlog.Read("log", strings.NewReader(log), manager, func(auditlog.Request) {}); err != nil {
			b.Fatal(err)
		}
	}
}
