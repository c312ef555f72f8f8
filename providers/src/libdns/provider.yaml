apiVersion: dns.appthrust.io/v1alpha1
kind: Provider
metadata:
  name: libdns.dns.appthrust.io
spec:
  display:
    name: libdns
    description: Vendors that host simple zones, such as DigitalOcean, Gandi, Hetzner, OVH or PowerDNS.
  versions:
    - name: v1alpha1
      served: true
      storage: true
      identity:
        resource:
          group: libdns.dns.appthrust.io
          kind: LibdnsIdentity
          scope: Namespaced
      zoneClass:
        schemas:
          parameters:
            openAPIV3Schema:
              description: There are no parameters, because this provider cannot create or delete a zone.
              type: object
              additionalProperties: false
      zone:
        schemas:
          adoption:
            openAPIV3Schema:
              description: Not used. The zone must already exist at the vendor, and is found by its domain.
              type: object
              additionalProperties: false
          statusProviderData:
            openAPIV3Schema:
              type: object
              additionalProperties: false
        validationRules:
          - rule: "!has(self.spec.adoption)"
            message: a libdns zone must already exist at the vendor and needs no adoption; remove spec.adoption
      recordSet:
        supportedTypes: [A, AAAA, CAA, CNAME, MX, NS, SRV, TXT]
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
                  description: Takes over the existing record set, if its values match the spec. Its TTL cannot be read.
                  type: boolean
          statusProviderData:
            openAPIV3Schema:
              type: object
              additionalProperties: false
        validationRules:
          - rule: "!has(self.spec.setIdentifier) || self.spec.setIdentifier == ''"
            message: a libdns vendor holds one set for each name and type; remove spec.setIdentifier and put all the values in one RecordSet
          - rule: "!has(self.spec.caa) || self.spec.caa.records.all(r, r.tag in ['issue', 'issuewild', 'iodef'] && r.flags in [0, 128])"
            message: a libdns vendor takes only the CAA tags issue, issuewild and iodef, with the flags 0 or 128
