// Package group holds a group's name apart from its versions, as many projects do.
package group

const Name = "zoo." + "example.com"
