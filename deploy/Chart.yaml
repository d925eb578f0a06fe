apiVersion: v2
name: gpuplan
description: A read-only web page, API and metrics about the GPUs of a cluster
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
