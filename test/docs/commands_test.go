package docs_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ingress-usher.io/usher/test/driver"
	"ingress-usher.io/usher/test/testbed"
)

var update = flag.Bool("update", false, "write the output of each command into its page, where that differs")

// useCluster is the command after which a page has the cluster of "make up".
const useCluster = "source bin/up.env"

// runElsewhere are the commands that a page may show without output. CI runs each in a step of its own,
// except for "make up", whose cluster this test starts.
var runElsewhere = []string{"make up", "make demo", "make test", "go install ./cmd/usher"}

// A console block has commands after "$ ", each followed by what it prints. A line "..." stands for any lines.
func TestCommandsPrintWhatThePagesShow(t *testing.T) {
	// Each page that needs a cluster starts its own, so this bed only builds.
	builder := &testbed.Bed{Dir: t.TempDir()}
	usher, err := builder.Build("cmd/usher")
	driver.Must(t, err)
	for _, page := range pages(t, "README.md", "docs/tutorial.md", "docs/guides/*.md") {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			reader, text := newReader(t, usher), read(t, page)
			followed := codeBlock.ReplaceAllStringFunc(text, reader.follow)
			if reader.commands == 0 {
				t.Error("the page has no command")
			}
			if *update && followed != text {
				driver.Must(t, os.WriteFile(page, []byte(followed), 0o600))
			}
		})
	}
}

// reader is someone with a fresh clone who types in the commands of a page.
type reader struct {
	t            *testing.T
	clone, usher string
	// bed is nil until the page asks for the cluster.
	bed      *testbed.Bed
	commands int
}

func newReader(t *testing.T, usher string) *reader {
	r := &reader{t: t, clone: t.TempDir(), usher: usher}
	driver.Must(t, os.CopyFS(filepath.Join(r.clone, "examples"), os.DirFS(testbed.Path("examples"))))
	const commit = "git init -q -b main && git add . && git -c user.name=test -c user.email=test@test commit -qm all"
	if output := r.run(commit); output != "" {
		t.Fatal(output)
	}
	return r
}

// follow runs the commands of a block, and returns it with what they printed.
func (r *reader) follow(block string) string {
	match := codeBlock.FindStringSubmatch(block)
	language, text := match[1], match[2]
	if language == "sh" {
		for line := range strings.Lines(text) {
			command, _, _ := strings.Cut(line, "#")
			if !slices.Contains(runElsewhere, strings.TrimSpace(command)) {
				r.t.Errorf("nothing runs %q; put it in a console block", line)
			}
		}
	}
	if language != "console" {
		return block
	}
	followed := "```console\n"
	for _, step := range strings.Split("\n"+strings.TrimSuffix(text, "\n"), "\n$ ")[1:] {
		command, shown := splitStep(step + "\n")
		printed := r.run(command)
		r.commands++
		if !shows(shown, printed) {
			if !*update {
				r.t.Errorf("$ %sprints\n%sbut the page shows\n%s", command, printed, shown)
			}
			shown = printed
		}
		followed += "$ " + command + shown
	}
	return followed + "```"
}

var wholeCommand = regexp.MustCompile(`^(.*\\\n)*.*\n`)

// splitStep lets a command go on after a backslash.
func splitStep(step string) (command, output string) {
	command = wholeCommand.FindString(step)
	return command, strings.TrimPrefix(step, command)
}

func shows(shown, printed string) bool {
	pattern := ""
	for line := range strings.Lines(shown) {
		if line == "...\n" {
			pattern += `(.*\n)*`
		} else {
			pattern += regexp.QuoteMeta(line)
		}
	}
	return regexp.MustCompile("^" + pattern + "$").MatchString(printed)
}

// run returns standard output and standard error together, as a terminal shows them.
func (r *reader) run(command string) string {
	if strings.TrimSpace(command) == useCluster {
		r.startCluster()
	}
	script := command
	if r.bed != nil {
		script = useCluster + "\n" + command
	}
	shell := exec.CommandContext(r.t.Context(), "bash", "-c", script)
	shell.Dir = r.clone
	shell.Env = []string{"HOME=" + r.t.TempDir(), "PATH=" + filepath.Dir(r.usher) + ":" + os.Getenv("PATH")}
	output, err := shell.CombinedOutput()
	if shell.ProcessState == nil {
		r.t.Fatal(err)
	}
	if strings.HasPrefix(command, "kubectl") {
		r.waitForWebhook()
	}
	return string(output)
}

func (r *reader) startCluster() {
	bed, err := testbed.Start(testbed.Options{GatewayAPI: true})
	driver.Must(r.t, err)
	r.t.Cleanup(func() { driver.Must(r.t, bed.Stop()) })
	driver.Must(r.t, bed.WriteShellSettings(filepath.Join(r.clone, "bin/up.env"), r.usher))
	r.bed = bed
}

// waitForWebhook makes up for being faster than a person. Once a newer policy has effect, the cache has the page's.
func (r *reader) waitForWebhook() {
	const namespace = "kube-public"
	policy := fmt.Sprintf(`{apiVersion: ingress-usher.io/v1alpha1, kind: IngressPolicy, metadata: {name: marker}, `+
		`spec: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}, labels: {step: s%d}}}`,
		namespace, r.commands)
	driver.Must(r.t, r.bed.Kubectl(policy, "create", "-f", "-").Err())
	driver.Must(r.t, testbed.Eventually(func() error {
		probe := r.bed.Kubectl("", "create", "ingress", "probe", "--namespace", namespace, "--dry-run=server",
			"--rule", "probe.example.com/=web:80", "-o", "jsonpath={.metadata.labels.step}")
		if probe.Stdout != fmt.Sprint("s", r.commands) {
			return fmt.Errorf("the policy has no effect: %+v", probe)
		}
		return nil
	}))
	driver.Must(r.t, r.bed.Kubectl(policy, "delete", "-f", "-").Err())
}
