# A team's part: records under the name that the Zone grants to it.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels: {team: shop}
---
apiVersion: dns.appthrust.io/v1alpha1
kind: RecordSet
metadata:
  name: shop
  namespace: shop
spec:
  zoneRef: {namespace: dns, name: example-com}
  provider: {name: rfc2136.dns.appthrust.io, version: v1alpha1}
  name: shop
  type: A
  ttl: 300
  a:
    addresses: [192.0.2.10]
---
apiVersion: dns.appthrust.io/v1alpha1
kind: RecordSet
metadata:
  name: www
  namespace: shop
spec:
  zoneRef: {namespace: dns, name: example-com}
  provider: {name: rfc2136.dns.appthrust.io, version: v1alpha1}
  name: www.shop
  type: CNAME
  ttl: 300
  cname:
    target: shop.example.com
