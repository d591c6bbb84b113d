// A POSIX shell as a Windows program, which takes `-c LINE` or a script with its arguments.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

func main() {
	err := run(os.Args[1:])
	if status, exited := interp.IsExitStatus(err); exited {
		os.Exit(int(status))
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "sh:", err)
		os.Exit(2)
	}
}

func run(args []string) error {
	if len(args) == 0 {
		return fmt.Errorf("give `-c LINE` or a script")
	}
	name, rest := args[0], args[1:]
	var text []byte
	var err error
	options := []string{"--"}
	if name == "-ec" {
		name, options = "-c", []string{"-e", "--"}
	}
	if name == "-c" && len(rest) > 0 {
		// The word after the line is the script's name.
		text, rest = []byte(rest[0]), rest[min(2, len(rest)):]
	} else if text, err = os.ReadFile(name); err != nil {
		return err
	}
	script, err := syntax.NewParser().Parse(strings.NewReader(string(text)), name)
	if err != nil {
		return err
	}
	// Folders that a line adds with `:` are not understood, and must not spoil the last one.
	os.Setenv("PATH", os.Getenv("PATH")+";")
	shell, err := interp.New(
		interp.StdIO(os.Stdin, os.Stdout, os.Stderr),
		interp.Params(append(options, rest...)...),
		interp.OpenHandler(open),
	)
	if err != nil {
		return err
	}
	return shell.Run(context.Background(), script)
}

func open(ctx context.Context, path string, flag int, mode os.FileMode) (io.ReadWriteCloser, error) {
	if path == "/dev/null" {
		return os.OpenFile(os.DevNull, os.O_RDWR, 0)
	}
	return interp.DefaultOpenHandler()(ctx, path, flag, mode)
}
