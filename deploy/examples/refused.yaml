# `kubectl apply` refuses this one, for two reasons: `login` is not the shop team's name, and the
# address is not an address.
apiVersion: dns.appthrust.io/v1alpha1
kind: RecordSet
metadata:
  name: login
  namespace: shop
spec:
  zoneRef: {namespace: dns, name: example-com}
  provider: {name: rfc2136.dns.appthrust.io, version: v1alpha1}
  name: login
  type: A
  ttl: 300
  a:
    addresses: [192.0.2.300]
