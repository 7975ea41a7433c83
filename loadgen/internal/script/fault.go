package script

import (
	"errors"
	"fmt"
	"runtime"
	"strconv"

	"github.com/dop251/goja"

	"github.com/scrimwire/scrimwire/loadgen/internal/measure"
)

// Stopped is in the text of every error with which a script ends a run.
const Stopped = "the script was stopped"

// Fault is an exception that nothing caught.
type Fault struct {
	File string
	// Line is 0 if what was thrown does not know its own.
	Line int
	Text string
	// Stuck is set if the exception was a wait's timeout.
	Stuck *measure.Stuck
}

// Place returns the file and the line.
func (f *Fault) Place() string { return Place(f.File, f.Line) }

func (f *Fault) Error() string { return f.Place() + ": " + f.Text }

// Place returns a file with a line, unless that is 0.
func Place(file string, line int) string {
	if line == 0 {
		return file
	}
	return file + ":" + strconv.Itoa(line)
}

func stoppedError(place string, why error) error {
	return fmt.Errorf("%s: %s, for %w; this says nothing of the server", place, Stopped, why)
}

// fatalError returns the error that ends the run, if err is such.
func fatalError(file string, err error) error {
	if stop, ok := errors.AsType[*goja.InterruptedError](err); ok {
		return stoppedError(Place(file, lineOf(file, stop.Stack()...)), fmt.Errorf("%v", stop.Value()))
	}
	if _, ok := errors.AsType[runtime.Error](err); ok {
		return stoppedError(file, fmt.Errorf("the engine failed (%w)", err))
	}
	return nil
}

func (r *Runtime) faultOf(file string, err error) *Fault {
	if deep, ok := errors.AsType[*goja.StackOverflowError](err); ok {
		return &Fault{File: file, Line: lineOf(file, deep.Stack()...), Text: fmt.Sprintf("RangeError: calls are nested more than %d deep", maxCallDepth)}
	}
	thrown, ok := errors.AsType[*goja.Exception](err)
	if !ok {
		return &Fault{File: file, Text: err.Error()}
	}
	f := &Fault{File: file, Line: lineOf(file, thrown.Stack()...), Text: "a value that can't be shown"}
	_ = r.vm.Try(func() { // the script's own toString may throw too
		f.Text = r.show(thrown.Value())
		if w := r.waitOf(thrown.Value()); w != nil {
			f.Line, f.Stuck = lineOf(file, w.site), w.stuck
		}
	})
	if f.Line == 0 {
		f.Text += " (throw an Error to see its line)"
	}
	return f
}

// newError returns the error that ends a wait. It is made outside the script, so it carries the wait's line. The wait may be nil.
func (r *Runtime) newError(w *wait, name, text string) *goja.Object {
	e, err := r.vm.New(r.errorType, r.vm.ToValue(text))
	if err != nil {
		panic(err)
	}
	define(e, "name", r.vm.ToValue(name))
	if w != nil {
		_ = e.DefineDataPropertySymbol(r.waitOfError, r.vm.ToValue(w), goja.FLAG_FALSE, goja.FLAG_FALSE, goja.FLAG_FALSE) // e is new
	}
	return e
}

func (r *Runtime) waitOf(thrown goja.Value) *wait {
	if object, ok := thrown.(*goja.Object); ok {
		if value := object.GetSymbol(r.waitOfError); value != nil {
			w, _ := value.Export().(*wait)
			return w
		}
	}
	return nil
}

// define adds a property to a new object. Unlike Set, it can run no setter of the script's.
func define(object *goja.Object, name string, value goja.Value) {
	_ = object.DefineDataProperty(name, value, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE)
}
