package load

import (
	"bytes"
	"errors"
	"io"
	"os"
	"sync"

	"github.com/rbacgen/rbacgen/internal/scope"
)

// chunkSize is how much of a file is in memory at once, however large the file.
const chunkSize = 256 << 10

// overlap is how much of a line longer than a chunk is seen twice, so that no word is cut.
const overlap = 256

// hints is what a file's bytes suggest. They may claim a marker that isn't one, but miss none.
type hints struct {
	mayHoldMarker bool
	// group is the value of a +groupName marker.
	group string
}

var errUTF16 = errors.New("the file is UTF-16, and Go source must be UTF-8")

var chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

func (f *goFile) scanFile() (err error) {
	chunk := chunks.Get().(*[chunkSize]byte)
	defer chunks.Put(chunk)
	f.hints, err = scanFile(f.path, chunk[:])
	return err
}

func scanFile(path string, buffer []byte) (hints, error) {
	var found hints
	file, err := os.Open(path)
	if err != nil {
		return found, err
	}
	defer file.Close() //nolint:errcheck // opened for reading
	for kept, first := 0, true; ; first = false {
		n, err := io.ReadFull(file, buffer[kept:])
		chunk := buffer[:kept+n]
		if first && (bytes.HasPrefix(chunk, []byte("\xff\xfe")) || bytes.HasPrefix(chunk, []byte("\xfe\xff"))) {
			return found, errUTF16
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			found.scan(chunk)
			return found, nil
		} else if err != nil {
			return found, err
		}
		end := bytes.LastIndexByte(chunk, '\n') + 1
		rest := chunk[end:]
		if len(rest) > len(chunk)/2 {
			end, rest = len(chunk), chunk[len(chunk)-overlap:]
		}
		found.scan(chunk[:end])
		kept = copy(buffer, rest)
	}
}

// scan hops between plus and equals signs, which is several times faster than
// searching for words made of common letters.
func (h *hints) scan(data []byte) {
	for at := next(data, 0, '+'); at >= 0; at = next(data, at+1, '+') {
		switch rest := data[at+1:]; {
		case hasPrefix(rest, "rbac"), hasPrefix(rest, "kubebuilder:rbac"):
			h.mayHoldMarker = true
		case h.group == "" && hasPrefix(rest, "groupName"):
			h.group, _ = scope.GroupName(lineAround(data, at))
		}
	}
	// A mistyped marker still has a key such as verbs=, name= or role=.
	for at := next(data, 1, '='); at >= 0 && !h.mayHoldMarker; at = next(data, at+1, '=') {
		if last := data[at-1]; last == 's' || last == 'e' {
			line := lineAround(data, at)
			_, comment, _ := bytes.Cut(line, []byte("//"))
			h.mayHoldMarker = resemblesMarker(string(comment)) || resemblesMarker(string(line))
		}
	}
}

func next(data []byte, from int, c byte) int {
	if from < len(data) {
		if i := bytes.IndexByte(data[from:], c); i >= 0 {
			return from + i
		}
	}
	return -1
}

func hasPrefix(data []byte, prefix string) bool {
	return len(data) >= len(prefix) && string(data[:len(prefix)]) == prefix
}

// lineAround returns the line that holds data[at], or that part of a very long line.
func lineAround(data []byte, at int) []byte {
	before, after := data[max(at-overlap, 0):at], data[at:min(at+2*overlap, len(data))]
	if i := bytes.IndexByte(after, '\n'); i >= 0 {
		after = after[:i]
	}
	return data[at-len(before)+bytes.LastIndexByte(before, '\n')+1 : at+len(after)]
}
