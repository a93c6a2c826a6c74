package calls

import "strings"

// standardModels cover the ways in which the standard library is used to make objects and names.
var standardModels = modelTable{
	"fmt": {"Sprintf": modelSprintf},
	"reflect": {
		"TypeOf ValueOf": func(f *frame, c libraryCall) set {
			return c.arg(0).flatMap(func(v *value) set {
				if v.reflected != nil {
					return f.anyOf(f.result(c))
				}
				return f.one(traits{typ: f.result(c), reflected: v})
			}).orNothingYet()
		},
		"New Zero Indirect": func(f *frame, c libraryCall) set { return f.reflectAs(c.arg(0), f.result(c)) },
		"Elem Type": func(f *frame, c libraryCall) set {
			if c.receiver == nil {
				return nothingYet
			}
			return f.reflectAs(set{c.receiver}, f.result(c))
		},
		"Interface": func(_ *frame, c libraryCall) set {
			switch {
			case c.receiver == nil:
				return nothingYet
			case c.receiver.reflected == nil:
				return nil
			}
			return set{c.receiver.reflected}
		},
	},
}

// reflectAs returns values of type t that reflect what the given ones do.
func (a *analysis) reflectAs(values set, t *typeInfo) set {
	return values.flatMap(func(v *value) set { return a.one(traits{typ: t, reflected: v.reflected}) }).orNothingYet()
}

// modelSprintf fills in the %s and %v of a format that could spell a name.
func modelSprintf(f *frame, c libraryCall) set {
	if c.syntax == nil || len(c.syntax.Args) == 0 {
		return nil
	}
	format, ok := f.constantString(c.syntax.Args[0])
	parts := strings.Split(strings.ReplaceAll(format, "%v", "%s"), "%s")
	if !ok || len(parts) != len(c.syntax.Args) || f.text(strings.Join(parts, ""))[0].text == unknown {
		return nil
	}
	result := f.text(parts[0])
	for i, arg := range c.syntax.Args[1:] {
		if f.typeOfExpr(arg).shape != shapeString {
			return nil
		}
		result = f.concat(f.concat(result, f.eval(arg)), f.text(parts[i+1]))
	}
	return result.orNothingYet()
}
