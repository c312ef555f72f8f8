---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    api-approved.kubernetes.io: https://github.com/kubernetes-sigs/external-dns/pull/5372
  name: dnsrecords.externaldns.k8s.io
spec:
  group: externaldns.k8s.io
  names:
    kind: DNSRecord
    plural: dnsrecords
    singular: dnsrecord
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.endpoint.dnsName
      name: DNS Name
      type: string
    - jsonPath: .spec.endpoint.recordType
      name: Type
      type: string
    - jsonPath: .spec.endpoint.setIdentifier
      name: Set ID
      type: string
    - jsonPath: .spec.endpoint.targets
      name: Targets
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Status
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          DNSRecord tracks one record set that a controller manages at a DNS provider.
          Deleting it leaves the record in DNS and gives up its ownership.
        properties:
          spec:
            description: What the provider should hold.
            properties:
              endpoint:
                description: One record set.
                properties:
                  dnsName:
                    description: The full name.
                    type: string
                  labels:
                    additionalProperties:
                      type: string
                    description: "In a DNSRecord: the zone, the holder and the orders for the provider controller."
                    type: object
                  providerSpecific:
                    description: Settings for an ExternalDNS provider.
                    items:
                      description: One setting.
                      properties:
                        name:
                          description: Its name.
                          type: string
                        value:
                          description: Its value.
                          type: string
                      type: object
                    type: array
                  recordTTL:
                    description: The TTL in seconds.
                    format: int64
                    type: integer
                  recordType:
                    description: The record type.
                    type: string
                  setIdentifier:
                    description: Tells apart sets of one name and type.
                    type: string
                  targets:
                    description: The values.
                    items:
                      type: string
                    type: array
                type: object
            required:
            - endpoint
            type: object
            x-kubernetes-map-type: atomic
          status:
            description: The provider controller's report.
            properties:
              conditions:
                description: >-
                  Ready has the reason Accepted, Programmed or Failed. Owned is the proof of
                  ownership.
                items:
                  description: >-
                    Condition contains details for one aspect of the current state of this API
                    Resource.
                  properties:
                    lastTransitionTime:
                      description: >-
                        lastTransitionTime is the last time the condition transitioned from one status
                        to another. This should be when the underlying condition changed.  If that is not
                        known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: >-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      minimum: 0.0
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: >-
                        ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
            type: object
        title: DnsRecord
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    api-approved.kubernetes.io: https://github.com/kubernetes-sigs/external-dns/pull/2007
  name: dnsendpoints.externaldns.k8s.io
spec:
  group: externaldns.k8s.io
  names:
    kind: DNSEndpoint
    plural: dnsendpoints
    singular: dnsendpoint
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          DNSEndpoint asks for record sets by their full names. It is read under
          --source=crd.
        properties:
          spec:
            description: What to publish.
            properties:
              endpoints:
                description: The record sets. Each goes to the Zone whose domain fits its name.
                items:
                  description: One record set.
                  properties:
                    dnsName:
                      description: The full name.
                      type: string
                    labels:
                      additionalProperties:
                        type: string
                      description: "In a DNSRecord: the zone, the holder and the orders for the provider controller."
                      type: object
                    providerSpecific:
                      description: Settings for an ExternalDNS provider.
                      items:
                        description: One setting.
                        properties:
                          name:
                            description: Its name.
                            type: string
                          value:
                            description: Its value.
                            type: string
                        type: object
                      type: array
                    recordTTL:
                      description: The TTL in seconds.
                      format: int64
                      type: integer
                    recordType:
                      description: The record type.
                      type: string
                    setIdentifier:
                      description: Tells apart sets of one name and type.
                      type: string
                    targets:
                      description: The values.
                      items:
                        type: string
                      type: array
                  type: object
                type: array
            type: object
          status:
            description: How far a controller has got.
            properties:
              observedGeneration:
                description: The last generation that a controller reported having read.
                format: int64
                type: integer
            type: object
        title: DnsEndpoint
        type: object
    served: true
    storage: true
    subresources:
      status: {}
