apiVersion: dns.appthrust.io/v1alpha1
kind: Provider
metadata:
  name: webhook.dns.appthrust.io
spec:
  display:
    name: Webhook
    description: Any provider that speaks ExternalDNS's webhook protocol.
  versions:
    - name: v1alpha1
      served: true
      storage: true
      identity:
        resource:
          group: webhook.dns.appthrust.io
          kind: WebhookIdentity
          scope: Namespaced
      zoneClass:
        schemas:
          parameters:
            openAPIV3Schema:
              description: There are no parameters, because the protocol cannot create or delete a zone.
              type: object
              additionalProperties: false
      zone:
        schemas:
          adoption:
            openAPIV3Schema:
              description: Not used. The zone must already exist at the provider, and is found by its domain.
              type: object
              additionalProperties: false
          statusProviderData:
            openAPIV3Schema:
              type: object
              additionalProperties: false
        validationRules:
          - rule: "!has(self.spec.adoption)"
            message: a webhook provider's zone must already exist at the provider and needs no adoption; remove spec.adoption
      recordSet:
        supportedTypes: [A, AAAA, CAA, CNAME, MX, NS, PTR, SRV, TXT]
        schemas:
          options:
            openAPIV3Schema:
              type: object
              additionalProperties: false
              properties:
                providerSpecific:
                  description: Properties that are passed to the provider as they are.
                  type: array
                  maxItems: 64
                  items:
                    type: object
                    additionalProperties: false
                    required: [name, value]
                    properties:
                      name:
                        description: The name that the provider documents, such as webhook/proxied.
                        type: string
                        minLength: 1
                        maxLength: 317
                      value:
                        type: string
                        maxLength: 4096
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
          - rule: >-
              !has(self.spec.options) || !has(self.spec.options.providerSpecific) ||
              self.spec.options.providerSpecific.all(one,
              size(self.spec.options.providerSpecific.filter(other, other.name == one.name)) == 1)
            message: spec.options.providerSpecific has a name twice; give each property once
