apiVersion: dns.appthrust.io/v1alpha1
kind: Provider
metadata:
  name: rfc2136.dns.appthrust.io
spec:
  display:
    name: RFC 2136
    description: A DNS server that takes dynamic updates signed with TSIG, such as BIND, Knot or PowerDNS.
  versions:
    - name: v1alpha1
      served: true
      storage: true
      identity:
        resource:
          group: rfc2136.dns.appthrust.io
          kind: RFC2136Identity
          scope: Namespaced
      zoneClass:
        schemas:
          parameters:
            openAPIV3Schema:
              description: There are no parameters, because an update cannot create or delete a zone.
              type: object
              additionalProperties: false
      zone:
        schemas:
          adoption:
            openAPIV3Schema:
              description: Not used. The zone must already exist on the server, and is found by its domain.
              type: object
              additionalProperties: false
          statusProviderData:
            openAPIV3Schema:
              type: object
              additionalProperties: false
        validationRules:
          - rule: "!has(self.spec.adoption)"
            message: an RFC 2136 zone must already exist on the server and needs no adoption; remove spec.adoption
      recordSet:
        supportedTypes: [A, AAAA, CAA, CNAME, MX, NS, PTR, SRV, TXT]
        schemas:
          options:
            openAPIV3Schema:
              description: There are no options.
              type: object
              additionalProperties: false
          adoption:
            openAPIV3Schema:
              type: object
              additionalProperties: false
              required: [enabled]
              properties:
                enabled:
                  description: Takes over the existing record set, if its values and TTL match the spec.
                  type: boolean
          statusProviderData:
            openAPIV3Schema:
              type: object
              additionalProperties: false
        validationRules:
          - rule: "!has(self.spec.setIdentifier) || self.spec.setIdentifier == ''"
            message: an RFC 2136 server holds one set for each name and type; remove spec.setIdentifier and put all the values in one RecordSet
