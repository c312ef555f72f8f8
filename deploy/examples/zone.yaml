# A zone, and who may have which names in it. Its own namespace needs no grant.
apiVersion: dns.appthrust.io/v1alpha1
kind: Zone
metadata:
  name: example-com
  namespace: dns
spec:
  domainName: example.com
  provider: {name: rfc2136.dns.appthrust.io, version: v1alpha1}
  zoneClassRef: {name: bind}
  allowedRecordSets:
    - namespaces:
        selector:
          matchLabels: {team: shop}
      records:
        - name: {pattern: '(.+\.)?shop'} # shop.example.com and all below it
          types: [A, AAAA, CNAME, TXT]
