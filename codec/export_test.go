package codec

import "errors"

// WithoutShortcuts makes a dialect read and write every number in the general way.
func (d *Dialect) WithoutShortcuts() *Dialect {
	for t := range d.templates() {
		if layout, ok := t.Layout.(interface{ WithoutShortcuts() }); ok {
			layout.WithoutShortcuts()
		}
	}
	return d
}

// Broken returns why the bytes of the last Cut are no message, if that also hides where the next one starts.
// Cut has then returned all of them as whole. Otherwise it returns nil.
func (f *Framing) Broken() error {
	if !f.scanner.cursor.Lost {
		return nil
	}
	return errors.New(f.scanner.Err().Error())
}
