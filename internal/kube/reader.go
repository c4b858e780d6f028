package kube

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-faster/jx"
)

// Reader reads JSON token by token, as Decode would, in less than half its time.
// It is for what every write has. After an error its methods give zero values.
type Reader struct {
	decoder jx.Decoder
	// source is a copy of text to read, and text is where a string is unquoted.
	source, text []byte
	// texts holds the strings that were read, so that they share allocations.
	texts strings.Builder
	err   error
	// path leads to a wrongly typed value, from the inside out.
	path []string
}

var readers = sync.Pool{New: func() any { return &Reader{} }}

// maxPooled keeps one long string from pinning its memory.
const maxPooled = 32 << 10

// Scan has read take the one value in data. A wrongly typed field gives a *ShapeError.
func Scan(data []byte, read func(*Reader)) error { return readers.Get().(*Reader).scan(data, read) }

// ScanText is Scan for an annotation. Its Raw values last only as long as the call.
func ScanText(text string, read func(*Reader)) error {
	r := readers.Get().(*Reader)
	r.source = append(r.source[:0], text...)
	return r.scan(r.source, read)
}

func (r *Reader) scan(data []byte, read func(*Reader)) error {
	r.decoder.ResetBytes(data)
	if read(r); r.err == nil && !errors.Is(r.decoder.Skip(), io.EOF) {
		r.err = errors.New("there is more after the first value")
	}
	err, path := r.err, r.path
	if *r = (Reader{source: r.source, text: r.text}); cap(r.source)+cap(r.text) <= maxPooled {
		readers.Put(r)
	}
	shape, misshapen := errors.AsType[*ShapeError](err)
	if !misshapen {
		return err
	}
	field := ""
	for _, step := range slices.Backward(path) {
		field += fieldStep(field, step)
	}
	if shape.Field != wholeDocument {
		first := shape.Field[:strings.IndexAny(shape.Field+".", ".[")]
		field += fieldStep(field, first) + shape.Field[len(first):]
	}
	return &ShapeError{Field: cmp.Or(field, wholeDocument), Problem: shape.Problem}
}

func (r *Reader) note(err error) {
	if r.err == nil {
		r.err = err
	}
}

// Null passes over a null, and reports whether there was one.
func (r *Reader) Null() bool {
	if r.err != nil || r.decoder.Next() != jx.Null {
		return r.err != nil
	}
	r.Skip()
	return true
}

// next reports whether a value of this type comes. Decode takes any other into a T, which is nothing for null and else an error.
func next[T any](r *Reader, want jx.Type) bool {
	if r.err == nil && r.decoder.Next() == want {
		return true
	}
	DecodeNext(r, new(T))
	return false
}

// DecodeNext is Decode for the next value. It suits what is seldom there.
func DecodeNext[T any](r *Reader, into *T) {
	if raw := r.Raw(); r.err == nil {
		r.err = Decode(raw, into)
	}
}

// Object reads the next value into an Object of any kind, which may keep parts of the data.
func (r *Reader) Object(into Object) {
	if ingress, isIngress := into.(*Ingress); isIngress {
		r.ingress(ingress)
	} else if raw := r.Raw(); r.err == nil {
		r.err = DecodeObject(raw, into)
	}
}

// Skip passes over the next value.
func (r *Reader) Skip() { r.note(r.decoder.Skip()) }

// Raw returns the next value as a part of the data.
func (r *Reader) Raw() []byte {
	r.decoder.Next() // passes over white space
	raw, err := r.decoder.Raw()
	r.note(err)
	return raw
}

// Members calls read for each key of a map, to take its value.
func (r *Reader) Members(read func(key []byte)) {
	if next[struct{}](r, jx.Object) {
		r.note(r.decoder.ObjBytes(func(_ *jx.Decoder, key []byte) error {
			if read(key); r.err != nil {
				r.path = append(r.path, string(key))
			}
			return r.err
		}))
	}
}

// ReadOptional returns nil for null, and else a value that read fills in key by key.
func ReadOptional[T any](r *Reader, read func(into *T, r *Reader, key []byte)) *T {
	if r.Null() {
		return nil
	}
	value := new(T)
	r.Members(func(key []byte) { read(value, r, key) })
	return value
}

// ReadList returns a list whose items read fills in.
func ReadList[T any](r *Reader, read func(*Reader, *T)) []T {
	if !next[[]struct{}](r, jx.Array) {
		return nil
	}
	list := make([]T, 0, 2)
	r.note(r.decoder.Arr(func(*jx.Decoder) error {
		var item T
		list = append(list, item)
		if read(r, &list[len(list)-1]); r.err != nil {
			r.path = append(r.path, strconv.Itoa(len(list)-1))
		}
		return r.err
	}))
	return list
}

// Text returns a string.
func (r *Reader) Text() string {
	if !next[string](r, jx.String) {
		return ""
	}
	var err error
	r.text, err = r.decoder.StrAppend(r.text[:0])
	r.note(err)
	return r.keep(r.text)
}

// keep replaces each byte that is not UTF-8.
func (r *Reader) keep(text []byte) string {
	const chunk = 512
	switch {
	case !utf8.Valid(text):
		return string(bytes.Runes(text))
	case len(text) > chunk/4:
		return string(text)
	case r.texts.Cap()-r.texts.Len() < len(text):
		r.texts.Reset()
		r.texts.Grow(chunk)
	}
	r.texts.Write(text)
	return r.texts.String()[r.texts.Len()-len(text):]
}

// Texts returns a list of strings.
func (r *Reader) Texts() []string {
	return ReadList(r, func(r *Reader, into *string) { *into = r.Text() })
}

// Bool returns true or false.
func (r *Reader) Bool() bool {
	if !next[bool](r, jx.Bool) {
		return false
	}
	value, err := r.decoder.Bool()
	r.note(err)
	return value
}

// Int32 returns a whole number.
func (r *Reader) Int32() int32 {
	if !next[int32](r, jx.Number) {
		return 0
	}
	value, err := r.decoder.Int32()
	r.note(err)
	return value
}

// TextMap returns a map of strings.
func (r *Reader) TextMap() map[string]string {
	if r.Null() {
		return nil
	}
	values := map[string]string{}
	r.Members(func(key []byte) { values[r.keep(key)] = r.Text() })
	return values
}
