// Prints, for each use of a function or a method in a module, where go/types says it is declared.
package main

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	root := os.Args[1]
	format := `{{.ImportPath}}|{{.Export}}|{{.Dir}}|{{join .GoFiles ","}}`
	list := exec.Command("go", "list", "-e", "-export", "-deps", "-test", "-f", format, "./...")
	list.Dir, list.Stderr = root, os.Stderr
	listed, err := list.Output()
	if err != nil {
		panic(err)
	}
	exports, set := map[string]string{}, token.NewFileSet()
	for _, line := range strings.Split(strings.TrimSpace(string(listed)), "\n") {
		fields := strings.Split(line, "|")
		exports[fields[0]] = fields[1]
		name, variant, _ := strings.Cut(fields[0], " ")
		if !strings.HasPrefix(fields[2], root) || strings.HasSuffix(name, ".test") {
			continue
		}
		var files []*ast.File
		for _, base := range strings.Split(fields[3], ",") {
			if file, err := parser.ParseFile(set, filepath.Join(fields[2], base), nil, 0); err == nil {
				files = append(files, file)
			}
		}
		open := func(path string) (io.ReadCloser, error) {
			if tested, found := exports[path+" "+variant]; found {
				return os.Open(tested)
			}
			return os.Open(exports[path])
		}
		config := types.Config{Importer: importer.ForCompiler(set, "gc", open), Error: func(error) {}}
		info := types.Info{Uses: map[*ast.Ident]types.Object{}}
		config.Check(name, set, files, &info)
		place := func(position token.Pos) string {
			at := set.Position(position)
			return fmt.Sprint(strings.TrimPrefix(at.Filename, root+"/"), "\t", at.Line)
		}
		for use, object := range info.Uses {
			if _, isFunction := object.(*types.Func); isFunction {
				fmt.Printf("%s\t%s\t%s\n", use.Name, place(object.Pos()), place(use.Pos()))
			}
		}
	}
}
