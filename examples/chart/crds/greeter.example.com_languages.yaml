---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: languages.greeter.example.com
spec:
  group: greeter.example.com
  names:
    kind: Language
    listKind: LanguageList
    plural: languages
    singular: language
  scope: Cluster
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        description: Language is a way to say hello that every namespace shares.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: LanguageSpec holds the words of a Language.
            properties:
              hello:
                description: Hello opens a greeting.
                type: string
            required:
            - hello
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
