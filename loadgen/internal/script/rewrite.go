package script

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
	"github.com/dop251/goja/token"
	"github.com/dop251/goja/unistring"
)

// A script's tree is changed before it is compiled, and keeps its meaning and its lines. The new
// parts call these global functions, whose names no variable can have.
const (
	fieldsHelper   = "<fields>"
	lengthHelper   = "<length>"
	exponentHelper = "<exponent>"
)

// maxLength bounds a string that + or a template makes. guards.js has the same limit.
// maxExponent bounds a BigInt's exponent, and the distance of its shift.
const maxLength, maxExponent = 1 << 24, 1 << 16

func rewrite(tree *ast.Program) {
	nodes, expressions := slices.Collect(nodesOf(tree)), slices.Collect(expressionsOf(tree))
	for _, e := range expressions {
		guardOperator(e)
	}
	for _, node := range nodes {
		markLoop(node)
		spellOutFields(node)
	}
}

func callHelper(name unistring.String, at, end file.Idx, arguments ...ast.Expression) ast.Expression {
	return &ast.CallExpression{Callee: &ast.Identifier{Name: name, Idx: at}, LeftParenthesis: at, ArgumentList: arguments, RightParenthesis: end - 1}
}

// markLoop gives a loop a first step that knows its line.
// Else a script that is stopped in "while (true) {}" would be reported at the line before.
func markLoop(node ast.Node) {
	var test ast.Expression
	var body *ast.Statement
	switch loop := node.(type) {
	case *ast.ForStatement:
		test, body = loop.Test, &loop.Body
	case *ast.WhileStatement:
		test, body = loop.Test, &loop.Body
	case *ast.DoWhileStatement:
		test, body = loop.Test, &loop.Body
	default:
		return
	}
	// A test such as "i < n" knows its line already, and the step would slow the commonest loops.
	if compare, ok := test.(*ast.BinaryExpression); ok && compare.Comparison && nameOf(compare.Left) != "" {
		return
	}
	step := &ast.ExpressionStatement{Expression: &ast.Identifier{Name: "NaN", Idx: node.Idx0()}}
	*body = &ast.BlockStatement{LeftBrace: (*body).Idx0(), List: []ast.Statement{step, *body}, RightBrace: (*body).Idx1() - 1}
}

// guardOperator adds a check to the operators that can ask for any amount of memory in one step.
// goja joins strings without copying them, so forty doublings cost nothing until the result is read.
func guardOperator(e *ast.Expression) {
	var operator token.Token
	var right *ast.Expression
	switch operation := (*e).(type) {
	case *ast.BinaryExpression:
		operator, right = operation.Operator, &operation.Right
	case *ast.AssignExpression:
		operator, right = operation.Operator, &operation.Right
	case *ast.TemplateLiteral:
		*e = callHelper(lengthHelper, operation.Idx0(), operation.Idx1(), operation)
		return
	default:
		return
	}
	if number, ok := (*right).(*ast.NumberLiteral); ok {
		if _, isBigInt := number.Value.(*big.Int); !isBigInt {
			return
		}
	}
	at := (*right).Idx0()
	switch operator {
	case token.PLUS:
		*e = callHelper(lengthHelper, (*e).Idx0(), (*e).Idx1(), *e)
	case token.EXPONENT, token.SHIFT_LEFT, token.SHIFT_RIGHT:
		*right = callHelper(exponentHelper, at, (*right).Idx1(), *right)
	default:
	}
}

// spellOutFields turns bot.send(name, {a: 1}) into bot.send(name, <fields>(bot.send, "a", 1)).
// The object would be nearly all that a send costs, and nobody but send ever sees it.
func spellOutFields(node ast.Node) {
	call, ok := node.(*ast.CallExpression)
	if !ok || len(call.ArgumentList) != 2 {
		return
	}
	dot, isMethod := call.Callee.(*ast.DotExpression)
	object, isLiteral := call.ArgumentList[1].(*ast.ObjectLiteral)
	if !isMethod || !isLiteral || dot.Identifier.Name != "send" || nameOf(dot.Left) == "" {
		return
	}
	arguments, seen := []ast.Expression{dot}, map[unistring.String]bool{"__proto__": true}
	for _, property := range object.Value {
		name, value := plainProperty(property)
		if value == nil || seen[name] {
			return
		}
		seen[name] = true
		arguments = append(arguments, &ast.StringLiteral{Idx: property.Idx0(), Value: name}, value)
	}
	call.ArgumentList[1] = callHelper(fieldsHelper, object.Idx0(), object.Idx1(), arguments...)
}

// plainProperty returns a property's name and value, or nil unless it is written as "name: value" or as "name".
func plainProperty(property ast.Property) (unistring.String, ast.Expression) {
	switch p := property.(type) {
	case *ast.PropertyShort:
		if p.Initializer == nil {
			return p.Name.Name, &p.Name
		}
	case *ast.PropertyKeyed:
		switch p.Value.(type) {
		case *ast.FunctionLiteral, *ast.ArrowFunctionLiteral, *ast.ClassLiteral: // it takes its name from the property
			return "", nil
		}
		if key, ok := p.Key.(*ast.StringLiteral); ok && !p.Computed {
			return key.Value, p.Value
		}
	}
	return "", nil
}

// addHelpers gives the runtime the functions that a rewritten script calls.
func (r *Runtime) addHelpers() {
	send, rangeError := r.botPrototype.Get("send"), r.vm.Get("RangeError")
	r.spelledOut = r.vm.NewObject()
	for name, helper := range map[string]func(goja.FunctionCall) goja.Value{
		fieldsHelper: func(call goja.FunctionCall) goja.Value {
			pairs := call.Arguments[min(1, len(call.Arguments)):]
			if send.SameAs(call.Argument(0)) {
				r.pairs = append(r.pairs[:0], pairs...)
				return r.spelledOut
			}
			object := r.vm.NewObject()
			for ; len(pairs) >= 2; pairs = pairs[2:] {
				define(object, pairs[0].String(), pairs[1])
			}
			return object
		},
		lengthHelper: func(call goja.FunctionCall) goja.Value {
			if text, ok := call.Argument(0).(goja.String); ok && text.Length() > maxLength {
				r.vm.Interrupt(fmt.Sprintf("it made a string of over %d characters", maxLength)) // a catch could go on doubling it
			}
			return call.Argument(0)
		},
		exponentHelper: func(call goja.FunctionCall) goja.Value {
			if value := call.Argument(0); goja.IsBigInt(value) && isOverMaxExponent(value) {
				thrown, err := r.vm.New(rangeError, r.vm.ToValue(fmt.Sprint("a BigInt's exponent or shift is over the limit of ", maxExponent)))
				if err != nil {
					panic(err)
				}
				panic(thrown)
			}
			return call.Argument(0)
		},
	} {
		_ = r.vm.GlobalObject().DefineDataProperty(name, r.vm.ToValue(helper), goja.FLAG_FALSE, goja.FLAG_FALSE, goja.FLAG_FALSE) // it is new
	}
}

func isOverMaxExponent(value goja.Value) bool {
	n, _ := value.Export().(*big.Int)
	return n.CmpAbs(big.NewInt(maxExponent)) > 0
}
