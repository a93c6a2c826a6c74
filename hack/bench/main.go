//go:build unix

// Bench times rbacgen beside controller-gen, as whole processes and in turn.
//
// Usage: bench -rbacgen PATH -controller-gen PATH [-runs N] [FOLDER[=PATTERN,...]]...
//
// It always measures a generated project at two sizes, then each folder. Nothing
// is written into the folders, and no command may reach the network.
package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/rbacgen/rbacgen/internal/load"
)

var (
	rbacgen       = flag.String("rbacgen", "rbacgen", "rbacgen's executable")
	controllerGen = flag.String("controller-gen", "controller-gen", "controller-gen's executable")
	foldersOf     = flag.String("folders", "", "only list the folders with markers that the arguments match in this folder")
	runs          = flag.Int("runs", 11, "timed runs of each command, after one to warm caches")
)

// A subject is a project to measure.
type subject struct {
	name, dir string
	patterns  []string
}

// A series is one command's runs.
type series struct {
	args    []string
	times   []time.Duration
	peakMB  float64
	digest  []byte // of stdout
	failure error
}

type result struct{ peer, dropIn, floor, helm *series }

func main() {
	flag.Parse()
	if *foldersOf != "" {
		printFolders(*foldersOf, flag.Args())
		return
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	scratch, err := os.MkdirTemp("", "rbacgen-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // A leftover temporary folder spoils no figure.
	small, errSmall := generate(scratch, 200)
	large, errLarge := generate(scratch, 2000)
	if err := errors.Join(errSmall, errLarge); err != nil {
		return err
	}
	subjects := []subject{small, large}
	for _, argument := range flag.Args() {
		dir, patterns, given := strings.Cut(argument, "=")
		if !given {
			patterns = "./..."
		}
		if dir, err = filepath.Abs(dir); err != nil {
			return err
		}
		subjects = append(subjects, subject{filepath.Base(dir), dir, strings.Split(patterns, ",")})
	}

	fmt.Printf("Medians of %d runs, and peak memory, on %d cores.\n\n", *runs, runtime.NumCPU())
	fmt.Println("| Project | controller-gen | drop-in | faster | `go list -find` | drop-in / that | `--helm` | / drop-in | same bytes |\n|---|---|---|---|---|---|---|---|---|")
	var results []result
	for i, s := range subjects {
		r, err := measure(s, filepath.Join(scratch, fmt.Sprint("chart", i)))
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		r.print(s.name)
		results = append(results, r)
	}
	summarize(results[0], results[1], results[2:])
	return nil
}

func measure(s subject, chart string) (result, error) {
	folders, err := markerFolders(s)
	if err := errors.Join(err, writeFile(filepath.Join(chart, "Chart.yaml"), "name: bench\n")); err != nil {
		return result{}, err
	}
	form := []string{"rbac:roleName=manager-role", "output:stdout", "paths=" + strings.Join(s.patterns, ";")}
	r := result{
		peer:   &series{args: slices.Concat([]string{*controllerGen}, form)},
		dropIn: &series{args: slices.Concat([]string{*rbacgen}, form)},
		floor:  &series{args: slices.Concat([]string{"go", "list", "-e", "-find", "-json=Name,Dir,GoFiles"}, folders)},
		helm:   &series{args: slices.Concat([]string{*rbacgen, "--helm", chart, "--service-account", "sa"}, s.patterns)},
	}
	for range *runs + 1 {
		for _, one := range []*series{r.peer, r.dropIn, r.floor, r.helm} {
			one.run(s.dir)
		}
	}
	return r, errors.Join(r.dropIn.failure, r.helm.failure)
}

// markerFolders asks a copy of this program. Loading them here would raise this process's peak
// memory, which the system counts into that of each process it starts.
func markerFolders(s subject) ([]string, error) {
	command := exec.Command(os.Args[0], append([]string{"-folders", s.dir}, s.patterns...)...)
	out, err := command.Output()
	return strings.Split(strings.TrimSpace(string(out)), "\n"), err
}

func printFolders(dir string, patterns []string) {
	request := load.Request{Dir: dir}
	for _, pattern := range patterns {
		request.Patterns = append(request.Patterns, load.Pattern{Text: pattern, Dir: dir})
	}
	var folders []string
	for _, marker := range load.Load(context.Background(), request).Markers {
		folders = append(folders, "./"+filepath.Dir(marker.Position.File))
	}
	slices.Sort(folders)
	fmt.Println(strings.Join(slices.Compact(folders), "\n"))
}

func (s *series) run(dir string) {
	var stderr bytes.Buffer
	stdout := sha256.New()
	command := exec.Command(s.args[0], s.args[1:]...)
	command.Dir, command.Stdout, command.Stderr = dir, stdout, &stderr
	command.Env = append(command.Environ(), "GOPROXY=off")
	start := time.Now()
	err := command.Run()
	s.times, s.digest = append(s.times, time.Since(start)), stdout.Sum(nil)
	if err != nil {
		s.failure = fmt.Errorf("%s: %w: %.300s", s.args[0], err, &stderr)
	}
	if command.ProcessState == nil {
		return
	}
	if usage, ok := command.ProcessState.SysUsage().(*syscall.Rusage); ok {
		bytesPerUnit := map[bool]float64{true: 1, false: 1024}[runtime.GOOS == "darwin"]
		s.peakMB = max(s.peakMB, float64(usage.Maxrss)*bytesPerUnit/1e6)
	}
}

// median leaves out the first run.
func (s *series) median() float64 {
	timed := slices.Sorted(slices.Values(s.times[1:]))
	return timed[len(timed)/2].Seconds() * 1000
}

func (s *series) String() string {
	text := fmt.Sprintf("%.0f ms, %.0f MB", s.median(), s.peakMB)
	if s.failure != nil {
		text += ", failed"
	}
	return text
}

func (r result) print(name string) {
	fmt.Printf("| %s | %s | %s | %.1fx | %.0f ms | %.2f | %s | %.2f | %t |\n", name, r.peer, r.dropIn, r.peer.median()/r.dropIn.median(),
		r.floor.median(), r.dropIn.median()/r.floor.median(), r.helm, r.helm.median()/r.dropIn.median(), bytes.Equal(r.peer.digest, r.dropIn.digest))
}

func summarize(small, large result, folders []result) {
	fmt.Printf("\nAt ten times the size, the drop-in takes %.1fx the time and %.1fx the memory, and `--helm` %.1fx and %.1fx.\n",
		large.dropIn.median()/small.dropIn.median(), large.dropIn.peakMB/small.dropIn.peakMB,
		large.helm.median()/small.helm.median(), large.helm.peakMB/small.helm.peakMB)
	if len(folders) == 0 {
		return
	}
	product := 1.0
	for _, r := range folders {
		product *= r.peer.median() / r.dropIn.median()
	}
	fmt.Printf("Over the folders, the drop-in is %.1fx as fast in geometric mean.\n", math.Pow(product, 1/float64(len(folders))))
}
