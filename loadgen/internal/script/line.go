package script

import (
	"reflect"

	"github.com/dop251/goja"
	"github.com/dop251/goja/file"
)

// lineOf returns the innermost line of a stack that is in a script's file, or 0.
func lineOf(name string, stack ...goja.StackFrame) int {
	for _, frame := range stack {
		// goja gives the file's start for code that it wrote itself, such as a default constructor. Then the caller says more.
		if at := positionOf(frame); frame.SrcName() == name && (at.Line > 1 || at.Column > 1) {
			return at.Line
		}
	}
	return 0
}

// positionOf is frame.Position, and is right also for a function that was stopped just as it reached an await or a yield.
// goja marks that moment with a negative program counter, for which it finds no position.
func positionOf(frame goja.StackFrame) file.Position {
	if counter := reflect.ValueOf(&frame).Elem().FieldByName("pc"); counter.Kind() == reflect.Int && counter.Int() < 0 {
		*(*int)(counter.Addr().UnsafePointer()) = -int(counter.Int())
	}
	return frame.Position()
}
