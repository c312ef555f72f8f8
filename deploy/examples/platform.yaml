# The platform team's part: how to reach the DNS server, and a class that offers it.
apiVersion: v1
kind: Namespace
metadata:
  name: dns
---
# Put the key, as `tsig-keygen` prints it, in the Secret:
#   kubectl -n dns create secret generic tsig --from-literal=secret=...
apiVersion: rfc2136.dns.appthrust.io/v1alpha1
kind: RFC2136Identity
metadata:
  name: bind
  namespace: dns
spec:
  server: 127.0.0.1:5300 # your primary server
  tsig:
    keyName: zonewarden
    algorithm: hmac-sha256
    secretRef: {name: tsig, key: secret}
---
apiVersion: dns.appthrust.io/v1alpha1
kind: ZoneClass
metadata:
  name: bind
  namespace: dns
spec:
  provider: {name: rfc2136.dns.appthrust.io, version: v1alpha1}
  controllerName: rfc2136.dns.appthrust.io/controller
  identityRef: {name: bind}
