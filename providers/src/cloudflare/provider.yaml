apiVersion: dns.appthrust.io/v1alpha1
kind: Provider
metadata:
  name: cloudflare.dns.appthrust.io
spec:
  display:
    name: Cloudflare
    description: Zones and records at Cloudflare, with or without its proxy.
  versions:
    - name: v1alpha1
      served: true
      storage: true
      identity:
        resource:
          group: cloudflare.dns.appthrust.io
          kind: CloudflareIdentity
          scope: Namespaced
      zoneClass:
        schemas:
          parameters:
            openAPIV3Schema:
              type: object
              additionalProperties: false
              properties:
                zoneCreationPolicy:
                  description: Whether a Zone with no adoption gets a new zone.
                  type: string
                  enum: [Create, Deny]
                  default: Create
                zoneDeletionPolicy:
                  description: Whether deleting a Zone deletes its zone, adopted or not, once that is empty.
                  type: string
                  enum: [Retain, Delete]
                  default: Retain
      zone:
        schemas:
          adoption:
            openAPIV3Schema:
              type: object
              additionalProperties: false
              required: [zoneID]
              properties:
                zoneID:
                  description: The ID of the zone to take over, from its overview page in the dashboard.
                  type: string
                  pattern: "^[0-9a-f]{32}$"
          statusProviderData:
            openAPIV3Schema:
              type: object
              additionalProperties: false
              properties:
                zone:
                  type: object
                  additionalProperties: false
                  required: [id]
                  properties:
                    id:
                      type: string
                    status:
                      description: As last read. It is pending until the domain is delegated to the zone's name servers.
                      type: string
                    type:
                      description: Zones that Zonewarden creates are of type full.
                      type: string
      recordSet:
        supportedTypes: [A, AAAA, CAA, CNAME, MX, NS, PTR, SRV, TXT]
        schemas:
          options:
            openAPIV3Schema:
              type: object
              additionalProperties: false
              properties:
                ttl:
                  description: Lets Cloudflare choose the TTL. Takes the place of spec.ttl.
                  type: string
                  enum: [Auto]
                proxied:
                  description: Sends the name's web traffic through Cloudflare. For A, AAAA and CNAME, with ttl Auto.
                  type: boolean
                comment:
                  description: One line, put on each record. The Free plan allows 100 characters.
                  type: string
                  maxLength: 500
                  pattern: '^[^\r\n]*$'
                tags:
                  description: Put on each record, as name:value. The Free plan allows none.
                  type: array
                  maxItems: 20
                  items:
                    type: string
                    pattern: '^[A-Za-z0-9_-]{1,32}:[^\r\n]{0,100}$'
          adoption:
            openAPIV3Schema:
              type: object
              additionalProperties: false
              required: [recordIDs]
              properties:
                recordIDs:
                  description: The IDs of all records of this name and type. Their values, TTL and options must match the spec.
                  type: array
                  minItems: 1
                  uniqueItems: true
                  items:
                    type: string
                    pattern: "^[0-9a-f]{32}$"
          statusProviderData:
            openAPIV3Schema:
              type: object
              additionalProperties: false
              properties:
                records:
                  description: Cloudflare's records, one for each value.
                  type: array
                  items:
                    type: object
                    additionalProperties: false
                    required: [id]
                    properties:
                      id:
                        type: string
        disableValidations:
          - name: require-ttl
            when: "self.spec.?options.?ttl.hasValue()"
          - name: forbid-cname-apex
            when: "true"
        validationRules:
          - rule: "!has(self.spec.ttl) || (self.spec.ttl >= 60 && self.spec.ttl <= 86400)"
            message: "Cloudflare takes a TTL of 60 to 86400; change spec.ttl, or replace it with spec.options.ttl: Auto"
          - rule: "!has(self.spec.ttl) || !self.spec.?options.?ttl.hasValue()"
            message: "spec.ttl and spec.options.ttl: Auto exclude each other; remove one"
          - rule: "self.spec.?options.?proxied.orValue(false) != true || self.spec.type in ['A', 'AAAA', 'CNAME']"
            message: Cloudflare proxies only A, AAAA and CNAME records; remove spec.options.proxied
          - rule: "self.spec.?options.?proxied.orValue(false) != true || self.spec.?options.?ttl.hasValue()"
            message: "Cloudflare chooses the TTL of a proxied record; set spec.options.ttl: Auto and remove spec.ttl"
          - rule: "!has(self.spec.mx) || self.spec.mx.records.all(record, record.exchange != '.')"
            message: a null MX ("0 .") is not supported on Cloudflare; name a mail server, or publish no MX
          - rule: "!has(self.spec.setIdentifier) || self.spec.setIdentifier == ''"
            message: Cloudflare has no routing between sets; remove spec.setIdentifier and put all the values in one RecordSet
      zoneUnit:
        disableValidations:
          - name: forbid-cname-coexistence
            when: "other.type in ['CAA', 'MX', 'TXT']"
        validationRules:
          - rule: "self.type != 'NS'"
            message: on Cloudflare an NS record set stands alone at its name
