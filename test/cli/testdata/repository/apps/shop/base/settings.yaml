apiVersion: v2
kind: Ingress
greeting: {{ user }} {{ "is no manifest" }}
