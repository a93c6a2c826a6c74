# No image is published: build one from this folder's main package.
image: greeter:dev

serviceAccount:
  # Empty means <release>-<chart>.
  name: ""

metrics:
  # Serve metrics over TLS, to authorized clients only.
  secure: true

rbac:
  # The namespaces to act in. Empty means the release's own.
  watchNamespaces: []
  # Act in all namespaces, unless watchNamespaces names some.
  clusterWide: false
