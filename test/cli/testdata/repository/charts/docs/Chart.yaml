apiVersion: v2
name: docs
version: 1.0.0
