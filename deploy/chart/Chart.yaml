apiVersion: v2
name: zonewarden
description: Lets many teams publish DNS from Kubernetes, safely
type: application
version: 0.1.0
appVersion: 0.1.0
# Selectable fields in CRDs, and a preStop sleep that needs no shell.
kubeVersion: ">=1.31.0-0"
keywords: [dns, route53, cloudflare, rfc2136]
annotations:
  artifacthub.io/license: Apache-2.0
