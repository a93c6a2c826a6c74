- id: rbacgen-check
  name: rbacgen check
  description: Fail if the generated RBAC differs from what the markers ask for.
  entry: rbacgen check
  language: golang
  files: \.(go|ya?ml|tpl)$
  pass_filenames: false
- id: rbacgen-lint
  name: rbacgen lint
  description: Fail on RBAC markers that can't work or that are risky.
  entry: rbacgen lint
  language: golang
  files: \.(go|ya?ml|tpl)$
  pass_filenames: false
