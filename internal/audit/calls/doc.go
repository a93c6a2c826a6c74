// Package calls finds the Kubernetes API requests that Go code can make.
//
// It runs the code on abstract values. A value says which type an object has,
// which client is meant, which function, or which constant string. Both sides
// of every branch are taken, and a function is run again whenever something
// that it read has grown, until nothing grows.
//
// A function gets one frame for each distinct list of arguments, so a helper
// that takes a client.Object keeps its callers apart. Struct fields are shared
// by all instances of a type, except in structs that hold an object or a
// client, which are told apart by where they were made.
//
// The Kubernetes libraries aren't run. Small models stand in for them
// (controllerruntime.go, clientgo.go, schema.go, standard.go) and record the requests.
//
// The package works on syntax and go/types, not on SSA, so that it can go on
// where some types are missing.
package calls
