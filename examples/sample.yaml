apiVersion: greeter.example.com/v1
kind: Language
metadata:
  name: french
spec:
  hello: Bonjour
---
apiVersion: greeter.example.com/v1
kind: Greeting
metadata:
  name: world
spec:
  recipient: le monde
  language: french
