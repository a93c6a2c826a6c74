// Package chart_test renders generated templates with Helm's SDK, and builds
// generated kustomizations with kustomize's API. It needs no cluster.
package chart_test
