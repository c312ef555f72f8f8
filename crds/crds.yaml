---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: providers.dns.appthrust.io
spec:
  group: dns.appthrust.io
  names:
    categories:
    - dns
    kind: Provider
    plural: providers
    singular: provider
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.display.name
      name: Display Name
      type: string
    - jsonPath: .spec.versions[?(@.storage==true)].name
      name: Storage
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          Provider declares the payloads and rules of one DNS provider. The webhook
          enforces them on ZoneClasses, Zones and RecordSets.
        properties:
          spec:
            description: The provider's name for people, and its API versions.
            properties:
              display:
                description: How the provider is shown to people.
                properties:
                  description:
                    description: A sentence about it.
                    type: string
                  logo:
                    description: The provider's logo.
                    properties:
                      url:
                        description: Address of the image.
                        type: string
                    type: object
                  name:
                    description: The product's name.
                    type: string
                required:
                - name
                type: object
              versions:
                description: "The provider's API versions. Exactly one has storage: true."
                items:
                  description: One API version of a provider.
                  properties:
                    deprecated:
                      default: false
                      description: Objects that use a deprecated version are admitted with a warning.
                      type: boolean
                    identity:
                      description: Where the provider's credentials are described.
                      properties:
                        resource:
                          description: The kind that a ZoneClass's identityRef names.
                          properties:
                            group:
                              description: Its API group.
                              type: string
                            kind:
                              description: Its kind.
                              type: string
                            scope:
                              description: Always Namespaced.
                              type: string
                          required:
                          - group
                          - kind
                          - scope
                          type: object
                      required:
                      - resource
                      type: object
                    name:
                      description: The name that objects give in spec.provider.version.
                      type: string
                    recordSet:
                      description: "Rules for RecordSets. Schemas: options, adoption, statusProviderData."
                      properties:
                        additionalConditionReasons:
                          description: >-
                            Reasons that the provider controller may report besides the standard ones. Not
                            for zoneClass.
                          items:
                            description: A condition reason of the provider's own.
                            properties:
                              conditionType:
                                description: Accepted or Programmed.
                                type: string
                              description:
                                description: What it means and what to do.
                                type: string
                              reason:
                                description: The reason, in PascalCase.
                                type: string
                              status:
                                description: True, False or Unknown.
                                type: string
                            required:
                            - conditionType
                            - description
                            - reason
                            - status
                            type: object
                          type: array
                        conversion:
                          description: How this version's payloads become the storage version's.
                          properties:
                            toStorage:
                              description: Required of every served version but the storage version.
                              properties:
                                cel:
                                  description: >-
                                    A CEL expression from self ({parameters}, {adoption} or {options, adoption}) to
                                    the same fields in storage form. omit() drops a field.
                                  type: string
                              type: object
                          type: object
                        disableValidations:
                          description: "Standard checks to switch off: require-ttl, require-a-addresses, require-aaaa-addresses, require-txt-values, forbid-cname-apex, forbid-txt-non-printable-ascii. For recordSet only."
                          items:
                            description: A standard check that does not apply to this provider.
                            properties:
                              name:
                                description: The name of the check.
                                type: string
                              when:
                                description: A CEL expression; the check is off where it is true.
                                type: string
                            required:
                            - name
                            - when
                            type: object
                          type: array
                        schemas:
                          description: Schemas of the provider's payloads. A payload without one may be any object.
                          properties:
                            adoption:
                              description: Schema of spec.adoption.
                              properties:
                                openAPIV3Schema:
                                  description: An OpenAPI v3 schema as in a CustomResourceDefinition, without references.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                              type: object
                            options:
                              description: Schema of spec.options.
                              properties:
                                openAPIV3Schema:
                                  description: An OpenAPI v3 schema as in a CustomResourceDefinition, without references.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                              type: object
                            parameters:
                              description: Schema of spec.parameters.
                              properties:
                                openAPIV3Schema:
                                  description: An OpenAPI v3 schema as in a CustomResourceDefinition, without references.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                              type: object
                            statusProviderData:
                              description: Schema of status.provider.data.
                              properties:
                                openAPIV3Schema:
                                  description: An OpenAPI v3 schema as in a CustomResourceDefinition, without references.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                              type: object
                          type: object
                        supportedTypes:
                          description: The record types that the provider can hold; all if empty. For recordSet only.
                          items:
                            enum:
                            - A
                            - AAAA
                            - CAA
                            - CNAME
                            - MX
                            - NS
                            - PTR
                            - SRV
                            - TXT
                            type: string
                          type: array
                        validationRules:
                          description: CEL rules over self, the whole object.
                          items:
                            description: A check written in CEL.
                            properties:
                              message:
                                description: What the user is told when it is false.
                                type: string
                              rule:
                                description: An expression that is true for a valid object.
                                type: string
                            required:
                            - rule
                            type: object
                          type: array
                      type: object
                    served:
                      description: Whether objects may use this version.
                      type: boolean
                    storage:
                      default: false
                      description: Whether this is the version that the provider controller reads.
                      type: boolean
                    zone:
                      description: "Rules for Zones. Schemas: adoption, statusProviderData."
                      properties:
                        additionalConditionReasons:
                          description: >-
                            Reasons that the provider controller may report besides the standard ones. Not
                            for zoneClass.
                          items:
                            description: A condition reason of the provider's own.
                            properties:
                              conditionType:
                                description: Accepted or Programmed.
                                type: string
                              description:
                                description: What it means and what to do.
                                type: string
                              reason:
                                description: The reason, in PascalCase.
                                type: string
                              status:
                                description: True, False or Unknown.
                                type: string
                            required:
                            - conditionType
                            - description
                            - reason
                            - status
                            type: object
                          type: array
                        conversion:
                          description: How this version's payloads become the storage version's.
                          properties:
                            toStorage:
                              description: Required of every served version but the storage version.
                              properties:
                                cel:
                                  description: >-
                                    A CEL expression from self ({parameters}, {adoption} or {options, adoption}) to
                                    the same fields in storage form. omit() drops a field.
                                  type: string
                              type: object
                          type: object
                        disableValidations:
                          description: "Standard checks to switch off: require-ttl, require-a-addresses, require-aaaa-addresses, require-txt-values, forbid-cname-apex, forbid-txt-non-printable-ascii. For recordSet only."
                          items:
                            description: A standard check that does not apply to this provider.
                            properties:
                              name:
                                description: The name of the check.
                                type: string
                              when:
                                description: A CEL expression; the check is off where it is true.
                                type: string
                            required:
                            - name
                            - when
                            type: object
                          type: array
                        schemas:
                          description: Schemas of the provider's payloads. A payload without one may be any object.
                          properties:
                            adoption:
                              description: Schema of spec.adoption.
                              properties:
                                openAPIV3Schema:
                                  description: An OpenAPI v3 schema as in a CustomResourceDefinition, without references.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                              type: object
                            options:
                              description: Schema of spec.options.
                              properties:
                                openAPIV3Schema:
                                  description: An OpenAPI v3 schema as in a CustomResourceDefinition, without references.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                              type: object
                            parameters:
                              description: Schema of spec.parameters.
                              properties:
                                openAPIV3Schema:
                                  description: An OpenAPI v3 schema as in a CustomResourceDefinition, without references.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                              type: object
                            statusProviderData:
                              description: Schema of status.provider.data.
                              properties:
                                openAPIV3Schema:
                                  description: An OpenAPI v3 schema as in a CustomResourceDefinition, without references.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                              type: object
                          type: object
                        supportedTypes:
                          description: The record types that the provider can hold; all if empty. For recordSet only.
                          items:
                            enum:
                            - A
                            - AAAA
                            - CAA
                            - CNAME
                            - MX
                            - NS
                            - PTR
                            - SRV
                            - TXT
                            type: string
                          type: array
                        validationRules:
                          description: CEL rules over self, the whole object.
                          items:
                            description: A check written in CEL.
                            properties:
                              message:
                                description: What the user is told when it is false.
                                type: string
                              rule:
                                description: An expression that is true for a valid object.
                                type: string
                            required:
                            - rule
                            type: object
                          type: array
                      type: object
                    zoneClass:
                      description: "Rules for ZoneClasses. Schema: parameters."
                      properties:
                        additionalConditionReasons:
                          description: >-
                            Reasons that the provider controller may report besides the standard ones. Not
                            for zoneClass.
                          items:
                            description: A condition reason of the provider's own.
                            properties:
                              conditionType:
                                description: Accepted or Programmed.
                                type: string
                              description:
                                description: What it means and what to do.
                                type: string
                              reason:
                                description: The reason, in PascalCase.
                                type: string
                              status:
                                description: True, False or Unknown.
                                type: string
                            required:
                            - conditionType
                            - description
                            - reason
                            - status
                            type: object
                          type: array
                        conversion:
                          description: How this version's payloads become the storage version's.
                          properties:
                            toStorage:
                              description: Required of every served version but the storage version.
                              properties:
                                cel:
                                  description: >-
                                    A CEL expression from self ({parameters}, {adoption} or {options, adoption}) to
                                    the same fields in storage form. omit() drops a field.
                                  type: string
                              type: object
                          type: object
                        disableValidations:
                          description: "Standard checks to switch off: require-ttl, require-a-addresses, require-aaaa-addresses, require-txt-values, forbid-cname-apex, forbid-txt-non-printable-ascii. For recordSet only."
                          items:
                            description: A standard check that does not apply to this provider.
                            properties:
                              name:
                                description: The name of the check.
                                type: string
                              when:
                                description: A CEL expression; the check is off where it is true.
                                type: string
                            required:
                            - name
                            - when
                            type: object
                          type: array
                        schemas:
                          description: Schemas of the provider's payloads. A payload without one may be any object.
                          properties:
                            adoption:
                              description: Schema of spec.adoption.
                              properties:
                                openAPIV3Schema:
                                  description: An OpenAPI v3 schema as in a CustomResourceDefinition, without references.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                              type: object
                            options:
                              description: Schema of spec.options.
                              properties:
                                openAPIV3Schema:
                                  description: An OpenAPI v3 schema as in a CustomResourceDefinition, without references.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                              type: object
                            parameters:
                              description: Schema of spec.parameters.
                              properties:
                                openAPIV3Schema:
                                  description: An OpenAPI v3 schema as in a CustomResourceDefinition, without references.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                              type: object
                            statusProviderData:
                              description: Schema of status.provider.data.
                              properties:
                                openAPIV3Schema:
                                  description: An OpenAPI v3 schema as in a CustomResourceDefinition, without references.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                              type: object
                          type: object
                        supportedTypes:
                          description: The record types that the provider can hold; all if empty. For recordSet only.
                          items:
                            enum:
                            - A
                            - AAAA
                            - CAA
                            - CNAME
                            - MX
                            - NS
                            - PTR
                            - SRV
                            - TXT
                            type: string
                          type: array
                        validationRules:
                          description: CEL rules over self, the whole object.
                          items:
                            description: A check written in CEL.
                            properties:
                              message:
                                description: What the user is told when it is false.
                                type: string
                              rule:
                                description: An expression that is true for a valid object.
                                type: string
                            required:
                            - rule
                            type: object
                          type: array
                      type: object
                    zoneUnit:
                      description: Rules over two record sets at one name, bound as self and other.
                      properties:
                        disableValidations:
                          description: "Standard checks to switch off: forbid-cname-coexistence."
                          items:
                            description: A standard check that does not apply to this provider.
                            properties:
                              name:
                                description: The name of the check.
                                type: string
                              when:
                                description: A CEL expression; the check is off where it is true.
                                type: string
                            required:
                            - name
                            - when
                            type: object
                          type: array
                        validationRules:
                          description: CEL rules that must hold for two record sets to share a name.
                          items:
                            description: A check written in CEL.
                            properties:
                              message:
                                description: What the user is told when it is false.
                                type: string
                              rule:
                                description: An expression that is true for a valid object.
                                type: string
                            required:
                            - rule
                            type: object
                          type: array
                      type: object
                  required:
                  - name
                  - served
                  type: object
                type: array
            required:
            - display
            - versions
            type: object
        required:
        - spec
        title: Provider
        type: object
    served: true
    storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: zoneclasses.dns.appthrust.io
spec:
  group: dns.appthrust.io
  names:
    categories:
    - dns
    kind: ZoneClass
    plural: zoneclasses
    singular: zoneclass
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.provider.name
      name: Provider
      type: string
    - jsonPath: .spec.identityRef.name
      name: Identity
      type: string
    - jsonPath: .status.conditions[?(@.type=="Accepted")].status
      name: Accepted
      type: string
    - jsonPath: .status.conditions[?(@.type=="Accepted")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ZoneClass offers a provider account to Zones, and says who may use it.
        properties:
          spec:
            description: The provider, its credentials and the Zones that may use them.
            properties:
              allowedZones:
                default:
                  namespaces:
                    from: Same
                description: Which Zones may use this class.
                properties:
                  domains:
                    description: >-
                      A Zone's domain must be one of these, or lie under one. Without the list, a
                      Zone in another namespace may create an external zone but not take one that exists.
                    items:
                      type: string
                    type: array
                  namespaces:
                    default:
                      from: Same
                    description: The namespaces whose Zones may use this class.
                    properties:
                      from:
                        default: Same
                        description: Same (this namespace only), Selector or All.
                        enum:
                        - Same
                        - Selector
                        - All
                        type: string
                      selector:
                        description: "The labels that a namespace needs under from: Selector."
                        properties:
                          matchExpressions:
                            description: >-
                              matchExpressions is a list of label selector requirements. The requirements are
                              ANDed.
                            items:
                              description: >-
                                A label selector requirement is a selector that contains values, a key, and an
                                operator that relates the key and values.
                              properties:
                                key:
                                  description: key is the label key that the selector applies to.
                                  type: string
                                operator:
                                  description: >-
                                    operator represents a key's relationship to a set of values. Valid operators
                                    are In, NotIn, Exists and DoesNotExist.
                                  type: string
                                values:
                                  description: >-
                                    values is an array of string values. If the operator is In or NotIn, the values
                                    array must be non-empty. If the operator is Exists or DoesNotExist, the values
                                    array must be empty. This array is replaced during a strategic merge patch.
                                  items:
                                    type: string
                                  type: array
                              required:
                              - key
                              - operator
                              type: object
                            type: array
                          matchLabels:
                            additionalProperties:
                              type: string
                            description: >-
                              matchLabels is a map of {key,value} pairs. A single {key,value} in the
                              matchLabels map is equivalent to an element of matchExpressions, whose key field is
                              "key", the operator is "In", and the values array contains only "value". The
                              requirements are ANDed.
                            type: object
                        type: object
                    type: object
                type: object
              controllerName:
                description: >-
                  The controller that programs this class's zones, as domain/path. For a built-in
                  provider it is the provider's name followed by /controller. Cannot be changed.
                type: string
              identityRef:
                description: The provider's identity object, in this namespace.
                properties:
                  name:
                    description: Name of the object.
                    type: string
                required:
                - name
                type: object
              parameters:
                description: Settings that follow the Provider's zoneClass parameters schema.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              provider:
                description: The Provider and its version. Cannot be changed.
                properties:
                  name:
                    description: Name of the Provider, such as rfc2136.dns.appthrust.io.
                    type: string
                  version:
                    description: The version whose schemas this object follows, such as v1alpha1.
                    type: string
                required:
                - name
                - version
                type: object
            required:
            - controllerName
            - identityRef
            - provider
            type: object
          status:
            description: What the provider controller makes of the class.
            properties:
              conditions:
                description: "Accepted: whether the class can be used."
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
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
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
        required:
        - spec
        title: ZoneClass
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: zones.dns.appthrust.io
spec:
  group: dns.appthrust.io
  names:
    categories:
    - dns
    kind: Zone
    plural: zones
    singular: zone
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.domainName
      name: Domain
      type: string
    - jsonPath: .spec.zoneClassRef.name
      name: Class
      type: string
    - jsonPath: .status.conditions[?(@.type=="Accepted")].reason
      name: Accepted
      type: string
    - jsonPath: .status.conditions[?(@.type=="Programmed")].reason
      name: Programmed
      type: string
    - jsonPath: .status.heldDeletions.count
      name: Held
      type: integer
    - jsonPath: .status.nameServers
      name: Name Servers
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          Zone is a DNS zone at a provider. It says which namespaces may publish which
          names in it.
        properties:
          spec:
            description: The zone's domain, its class and its grants.
            properties:
              adoption:
                description: >-
                  Names an existing external zone to take over. Follows the Provider's zone
                  adoption schema.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              allowedRecordSets:
                description: Grants to other namespaces; any one rule is enough. This namespace needs none.
                items:
                  description: Lets some namespaces publish some names.
                  properties:
                    namespaces:
                      description: The namespaces that a grant is for.
                      properties:
                        selector:
                          description: The labels that a namespace needs. Must not be empty.
                          properties:
                            matchExpressions:
                              description: >-
                                matchExpressions is a list of label selector requirements. The requirements are
                                ANDed.
                              items:
                                description: >-
                                  A label selector requirement is a selector that contains values, a key, and an
                                  operator that relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector applies to.
                                    type: string
                                  operator:
                                    description: >-
                                      operator represents a key's relationship to a set of values. Valid operators
                                      are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: >-
                                      values is an array of string values. If the operator is In or NotIn, the values
                                      array must be non-empty. If the operator is Exists or DoesNotExist, the values
                                      array must be empty. This array is replaced during a strategic merge patch.
                                    items:
                                      type: string
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: >-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the
                                matchLabels map is equivalent to an element of matchExpressions, whose key field is
                                "key", the operator is "In", and the values array contains only "value". The
                                requirements are ANDed.
                              type: object
                          type: object
                      required:
                      - selector
                      type: object
                    records:
                      description: The names and types that they may publish.
                      items:
                        description: Names, and the record types allowed at them.
                        properties:
                          name:
                            description: The granted names.
                            properties:
                              pattern:
                                description: >-
                                  A regular expression that must match the whole relative name, in lower-case
                                  ASCII.
                                type: string
                            required:
                            - pattern
                            type: object
                          types:
                            description: Record types, such as A or CNAME.
                            items:
                              type: string
                            type: array
                        required:
                        - name
                        - types
                        type: object
                      type: array
                  required:
                  - namespaces
                  - records
                  type: object
                type: array
              domainName:
                description: The zone's domain, such as example.com. Cannot be changed.
                type: string
              provider:
                description: The Provider, which must be the class's, and a version of it. Cannot be changed.
                properties:
                  name:
                    description: Name of the Provider, such as rfc2136.dns.appthrust.io.
                    type: string
                  version:
                    description: The version whose schemas this object follows, such as v1alpha1.
                    type: string
                required:
                - name
                - version
                type: object
              recordAdoption:
                default: Explicit
                description: "Explicit: an existing record is taken over only by a RecordSet with spec.adoption. Matching: also by any claim that equals it."
                enum:
                - Explicit
                - Matching
                type: string
              sources:
                default: Granted
                description: "Granted: Ingresses and other sources need a grant, as RecordSets do. All: sources in every watched namespace may publish any name here, and their targets are merged."
                enum:
                - Granted
                - All
                type: string
              zoneClassRef:
                description: The ZoneClass that gives access to the provider. Cannot be changed.
                properties:
                  name:
                    description: Name of the object.
                    type: string
                  namespace:
                    description: Its namespace. Defaults to the namespace of the object that refers to it.
                    type: string
                required:
                - name
                type: object
            required:
            - domainName
            - provider
            - zoneClassRef
            type: object
          status:
            description: The state of the zone.
            properties:
              conditions:
                description: "Accepted: whether the Zone is valid and allowed. Programmed: whether the provider serves it."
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
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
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
              heldDeletions:
                description: >-
                  Records that have lost their claim without anyone deleting it. They stay in DNS
                  until approved.
                properties:
                  count:
                    description: How many there are.
                    format: int64
                    type: integer
                  records:
                    description: The first 1000 of them.
                    items:
                      type: string
                    type: array
                  token:
                    description: >-
                      Set the annotation dns.appthrust.io/approve-deletions to this to delete the
                      listed records.
                    type: string
                required:
                - count
                - records
                - token
                type: object
              nameServers:
                description: The servers to delegate the domain to.
                items:
                  type: string
                type: array
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                type: integer
              provider:
                description: What a provider controller reports about an external resource.
                properties:
                  data:
                    description: Facts for users, such as IDs. Follows the Provider's statusProviderData schema.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  state:
                    description: The provider controller's own bookkeeping. Its shape may change.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
            type: object
        required:
        - spec
        title: Zone
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: recordsets.dns.appthrust.io
spec:
  group: dns.appthrust.io
  names:
    categories:
    - dns
    kind: RecordSet
    plural: recordsets
    singular: recordset
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.zoneRef.name
      name: Zone
      type: string
    - jsonPath: .spec.name
      name: Record
      type: string
    - jsonPath: .spec.type
      name: Type
      type: string
    - jsonPath: .spec.ttl
      name: TTL
      priority: 1
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Accepted")].reason
      name: Accepted
      type: string
    - jsonPath: .status.conditions[?(@.type=="Programmed")].reason
      name: Programmed
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: RecordSet publishes the DNS records of one name and type in a Zone.
        properties:
          spec:
            description: The name, the type and exactly the body of that type.
            properties:
              a:
                description: "The body of an A record set: IPv4 addresses."
                properties:
                  addresses:
                    description: The addresses, each once.
                    items:
                      type: string
                    type: array
                required:
                - addresses
                type: object
              aaaa:
                description: "The body of an AAAA record set: IPv6 addresses."
                properties:
                  addresses:
                    description: The addresses, each once.
                    items:
                      type: string
                    type: array
                required:
                - addresses
                type: object
              adoption:
                description: >-
                  Takes over an existing record that equals this spec. Follows the Provider's
                  recordSet adoption schema.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              caa:
                description: The body of a CAA record set.
                properties:
                  records:
                    description: The records, each once.
                    items:
                      description: A rule for certificate authorities.
                      properties:
                        flags:
                          description: 0 to 255; 128 marks the rule as critical.
                          format: int64
                          type: integer
                        tag:
                          description: The property, such as issue, issuewild or iodef.
                          type: string
                        value:
                          description: Its value, unquoted.
                          type: string
                      required:
                      - flags
                      - tag
                      - value
                      type: object
                    type: array
                required:
                - records
                type: object
              cname:
                description: The body of a CNAME record set, which stands alone at its name.
                properties:
                  target:
                    description: The full name that this one is an alias of.
                    type: string
                required:
                - target
                type: object
              deletionPolicy:
                default: Delete
                description: >-
                  What deleting this object does. Delete removes the record. Retain leaves it in
                  DNS, owned by nobody.
                enum:
                - Delete
                - Retain
                type: string
              mx:
                description: The body of an MX record set.
                properties:
                  records:
                    description: The records, each once.
                    items:
                      description: A mail server.
                      properties:
                        exchange:
                          description: The server's full name. A single record of preference 0 and "." means no mail.
                          type: string
                        preference:
                          description: 0 to 65535; the lowest is tried first.
                          format: int64
                          type: integer
                      required:
                      - exchange
                      - preference
                      type: object
                    type: array
                required:
                - records
                type: object
              name:
                description: "The name, relative to the zone: @ for the apex, www, a.b, * or *.foo. Cannot be changed."
                type: string
              ns:
                description: The body of an NS record set, which delegates a subdomain.
                properties:
                  nameServers:
                    description: The full names of the subdomain's servers.
                    items:
                      type: string
                    type: array
                required:
                - nameServers
                type: object
              options:
                description: Provider features. Follows the Provider's recordSet options schema.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              provider:
                description: The Provider, which must be the Zone's, and a version of it. Cannot be changed.
                properties:
                  name:
                    description: Name of the Provider, such as rfc2136.dns.appthrust.io.
                    type: string
                  version:
                    description: The version whose schemas this object follows, such as v1alpha1.
                    type: string
                required:
                - name
                - version
                type: object
              ptr:
                description: The body of a PTR record set.
                properties:
                  targets:
                    description: The full names to point to.
                    items:
                      type: string
                    type: array
                required:
                - targets
                type: object
              setIdentifier:
                description: Tells apart sets of one name and type under a routing policy. Cannot be changed.
                type: string
              srv:
                description: The body of an SRV record set. Its name starts with _service._protocol.
                properties:
                  records:
                    description: The records, each once.
                    items:
                      description: A server of a service.
                      properties:
                        port:
                          description: 0 to 65535.
                          format: int64
                          type: integer
                        priority:
                          description: 0 to 65535; the lowest is tried first.
                          format: int64
                          type: integer
                        target:
                          description: The server's full name, or "." if the service is not offered.
                          type: string
                        weight:
                          description: 0 to 65535; the share of traffic among servers of one priority.
                          format: int64
                          type: integer
                      required:
                      - port
                      - priority
                      - target
                      - weight
                      type: object
                    type: array
                required:
                - records
                type: object
              ttl:
                description: "How long resolvers may cache the answer: 1 to 2147483647 seconds. Required unless the provider's options say otherwise."
                format: int64
                type: integer
              txt:
                description: The body of a TXT record set.
                properties:
                  values:
                    description: "Plain text, up to 4000 bytes each. Do not quote or split it: quotes are published as data."
                    items:
                      type: string
                    type: array
                required:
                - values
                type: object
              type:
                description: The record type. Cannot be changed.
                enum:
                - A
                - AAAA
                - CAA
                - CNAME
                - MX
                - NS
                - PTR
                - SRV
                - TXT
                type: string
              zoneRef:
                description: The Zone to publish in. Cannot be changed.
                properties:
                  name:
                    description: Name of the object.
                    type: string
                  namespace:
                    description: Its namespace. Defaults to the namespace of the object that refers to it.
                    type: string
                required:
                - name
                type: object
            required:
            - name
            - provider
            - type
            - zoneRef
            type: object
          status:
            description: The state of the record set.
            properties:
              conditions:
                description: "Accepted: whether the claim is valid, allowed and holds its name. Programmed: whether the provider holds this generation's data."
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
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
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
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                type: integer
              provider:
                description: What a provider controller reports about an external resource.
                properties:
                  data:
                    description: Facts for users, such as IDs. Follows the Provider's statusProviderData schema.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  state:
                    description: The provider controller's own bookkeeping. Its shape may change.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              zone:
                description: The Zone that spec.zoneRef resolved to.
                properties:
                  ref:
                    description: A reference to an object that may be in another namespace.
                    properties:
                      name:
                        description: Name of the object.
                        type: string
                      namespace:
                        description: Its namespace. Defaults to the namespace of the object that refers to it.
                        type: string
                    required:
                    - name
                    type: object
                required:
                - ref
                type: object
            type: object
        required:
        - spec
        title: RecordSet
        type: object
    selectableFields:
    - jsonPath: .spec.zoneRef.name
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: zoneunits.dns.appthrust.io
spec:
  group: dns.appthrust.io
  names:
    kind: ZoneUnit
    plural: zoneunits
    singular: zoneunit
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.zone.domainName
      name: Domain
      type: string
    - jsonPath: .spec.controllerName
      name: Controller
      type: string
    - jsonPath: .status.zone.conditions[?(@.type=="Programmed")].reason
      name: Programmed
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          ZoneUnit hands an accepted Zone to its provider controller. Zonewarden writes
          it; deleting it changes nothing in DNS.
        properties:
          spec:
            description: The zone to program, with every payload in storage form.
            properties:
              controllerName:
                default: ""
                description: The controller that is to program the zone.
                type: string
              provider:
                description: The Provider and its storage version.
                properties:
                  name:
                    description: Name of the Provider, such as rfc2136.dns.appthrust.io.
                    type: string
                  version:
                    description: The version whose schemas this object follows, such as v1alpha1.
                    type: string
                required:
                - name
                - version
                type: object
              zone:
                description: The Zone, and what its class gives it.
                properties:
                  adoption:
                    description: The external zone to take over.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  deletionRequested:
                    description: >-
                      The Zone was deleted and holds no more records. The controller applies its
                      deletion policy, then sets the Released condition.
                    type: boolean
                  domainName:
                    description: The domain, in lower-case ASCII with no final dot.
                    type: string
                  identityRef:
                    default:
                      name: ""
                    description: The class's identity.
                    properties:
                      name:
                        description: Name of the object.
                        type: string
                      namespace:
                        description: Its namespace. Defaults to the namespace of the object that refers to it.
                        type: string
                    required:
                    - name
                    type: object
                  mayAdopt:
                    description: Whether the class lets this Zone take an external zone that it did not create.
                    type: boolean
                  observedGeneration:
                    default: 0
                    description: The generation of the Zone that this was made from.
                    format: int64
                    type: integer
                  parameters:
                    description: The class's parameters.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  paused:
                    description: While true, the controller must write nothing to the provider.
                    type: boolean
                  recordAdoption:
                    default: Explicit
                    description: Under Matching, a DNSRecord that equals an existing record takes it over.
                    enum:
                    - Explicit
                    - Matching
                    type: string
                  ref:
                    description: The Zone.
                    properties:
                      name:
                        description: Name of the object.
                        type: string
                      namespace:
                        description: Its namespace. Defaults to the namespace of the object that refers to it.
                        type: string
                    required:
                    - name
                    type: object
                  uid:
                    default: ""
                    description: The UID of the Zone.
                    type: string
                  zoneClassRef:
                    description: The Zone's class.
                    properties:
                      name:
                        description: Name of the object.
                        type: string
                      namespace:
                        description: Its namespace. Defaults to the namespace of the object that refers to it.
                        type: string
                    required:
                    - name
                    type: object
                required:
                - domainName
                - ref
                - zoneClassRef
                type: object
            required:
            - provider
            - zone
            type: object
          status:
            description: The provider controller's report.
            properties:
              conditions:
                description: "Released: the controller has carried out deletionRequested."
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
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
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
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                type: integer
              provider:
                description: What a provider controller reports about an external resource.
                properties:
                  data:
                    description: Facts for users, such as IDs. Follows the Provider's statusProviderData schema.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  state:
                    description: The provider controller's own bookkeeping. Its shape may change.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              zone:
                description: The state of the external zone. All but provider.state is copied to the Zone.
                properties:
                  conditions:
                    description: Accepted and Programmed.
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
                          type: string
                        observedGeneration:
                          description: >-
                            observedGeneration represents the .metadata.generation that the condition was
                            set based upon. For instance, if .metadata.generation is currently 12, but the
                            .status.conditions[x].observedGeneration is 9, the condition is out of date with
                            respect to the current state of the instance.
                          format: int64
                          type: integer
                        reason:
                          description: >-
                            reason contains a programmatic identifier indicating the reason for the
                            condition's last transition. Producers of specific condition types may define expected
                            values and meanings for this field, and whether the values are considered a
                            guaranteed API. The value should be a CamelCase string. This field may not be empty.
                          type: string
                        status:
                          description: status of the condition, one of True, False, Unknown.
                          type: string
                        type:
                          description: type of condition in CamelCase or in foo.example.com/CamelCase.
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
                  nameServers:
                    description: The servers to delegate the domain to.
                    items:
                      type: string
                    type: array
                  provider:
                    description: What a provider controller reports about an external resource.
                    properties:
                      data:
                        description: Facts for users, such as IDs. Follows the Provider's statusProviderData schema.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      state:
                        description: The provider controller's own bookkeeping. Its shape may change.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                type: object
            type: object
        required:
        - spec
        title: ZoneUnit
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: cloudflareidentities.cloudflare.dns.appthrust.io
spec:
  group: cloudflare.dns.appthrust.io
  names:
    categories:
    - dns
    kind: CloudflareIdentity
    plural: cloudflareidentities
    singular: cloudflareidentity
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.account.id
      name: Account
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          CloudflareIdentity names the API token with which Zonewarden reaches zones at
          Cloudflare.
        properties:
          spec:
            description: The token, and the account to use it in.
            properties:
              accessToken:
                description: An API token of a user or of an account. It may be limited to some zones.
                properties:
                  secretRef:
                    description: Where the token is kept, with no "Bearer" before it.
                    properties:
                      key:
                        description: The key that holds the credential.
                        type: string
                      name:
                        description: Name of the Secret.
                        type: string
                    required:
                    - key
                    - name
                    type: object
                required:
                - secretRef
                type: object
              accountID:
                description: >-
                  Confines the identity to this account. Needed only to create zones with a token
                  that reaches several accounts, or when the token's account cannot be discovered.
                pattern: ^[0-9a-f]{32}$
                type: string
            required:
            - accessToken
            type: object
          status:
            description: The result of checking the credentials.
            properties:
              account:
                description: What the credentials reach.
                properties:
                  id:
                    description: The account's ID, or the server's address.
                    type: string
                required:
                - id
                type: object
              conditions:
                description: "Accepted: whether the spec is valid. Ready: whether the provider takes the credentials."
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
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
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
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                type: integer
            type: object
        required:
        - spec
        title: CloudflareIdentity
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: libdnsidentities.libdns.dns.appthrust.io
spec:
  group: libdns.dns.appthrust.io
  names:
    categories:
    - dns
    kind: LibdnsIdentity
    plural: libdnsidentities
    singular: libdnsidentity
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.vendor
      name: Vendor
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          LibdnsIdentity names a DNS vendor, and the Secret that gives access to an
          account there.
        properties:
          spec:
            description: The vendor and its configuration.
            properties:
              configSecretRef:
                description: Where the vendor's configuration is kept, as one JSON object.
                properties:
                  key:
                    description: The key that holds the credential.
                    type: string
                  name:
                    description: Name of the Secret.
                    type: string
                required:
                - key
                - name
                type: object
              vendor:
                description: >-
                  One of digitalocean, dnsimple, exoscale, gandi, godaddy, hetzner, linode, ovh,
                  powerdns, scaleway and transip.
                minLength: 1
                type: string
            required:
            - configSecretRef
            - vendor
            type: object
          status:
            description: The result of checking the credentials.
            properties:
              account:
                description: What the credentials reach.
                properties:
                  id:
                    description: The account's ID, or the server's address.
                    type: string
                required:
                - id
                type: object
              conditions:
                description: "Accepted: whether the spec is valid. Ready: whether the provider takes the credentials."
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
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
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
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                type: integer
            type: object
        required:
        - spec
        title: LibdnsIdentity
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: rfc2136identities.rfc2136.dns.appthrust.io
spec:
  group: rfc2136.dns.appthrust.io
  names:
    categories:
    - dns
    kind: RFC2136Identity
    plural: rfc2136identities
    singular: rfc2136identity
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.server
      name: Server
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          RFC2136Identity names a primary DNS server, and the TSIG key that may update
          and transfer its zones.
        properties:
          spec:
            description: The server and its key.
            properties:
              server:
                description: >-
                  The primary server as host:port, reached over TCP. Ownership of records is tied
                  to this address, so prefer a name that will not change.
                minLength: 1
                type: string
              tsig:
                description: The key that signs every request.
                properties:
                  algorithm:
                    default: hmac-sha256
                    description: The key's algorithm.
                    enum:
                    - hmac-sha256
                    - hmac-sha384
                    - hmac-sha512
                    type: string
                  keyName:
                    description: The key's name on the server.
                    minLength: 1
                    type: string
                  secretRef:
                    description: Where the key is kept, in base64 as tsig-keygen prints it.
                    properties:
                      key:
                        description: The key that holds the credential.
                        type: string
                      name:
                        description: Name of the Secret.
                        type: string
                    required:
                    - key
                    - name
                    type: object
                required:
                - keyName
                - secretRef
                type: object
            required:
            - server
            - tsig
            type: object
          status:
            description: The result of checking the credentials.
            properties:
              account:
                description: What the credentials reach.
                properties:
                  id:
                    description: The account's ID, or the server's address.
                    type: string
                required:
                - id
                type: object
              conditions:
                description: "Accepted: whether the spec is valid. Ready: whether the provider takes the credentials."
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
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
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
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                type: integer
            type: object
        required:
        - spec
        title: Rfc2136Identity
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: route53identities.route53.dns.appthrust.io
spec:
  group: route53.dns.appthrust.io
  names:
    categories:
    - dns
    kind: Route53Identity
    plural: route53identities
    singular: route53identity
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.accountID
      name: Account
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          Route53Identity names an AWS account, and the roles that lead to it from
          Zonewarden's own credentials.
        properties:
          spec:
            description: The account and the way to it.
            properties:
              accountID:
                description: >-
                  The 12 digits of the account that holds the zones. Credentials for any other
                  are not used.
                pattern: ^[0-9]{12}$
                type: string
              assumeRoleChain:
                description: Roles to assume in this order, each with the credentials of the one before.
                items:
                  description: An IAM role.
                  properties:
                    externalID:
                      description: The external ID that the role's trust policy asks for, if any.
                      type: string
                    roleARN:
                      description: Such as arn:aws:iam::123456789012:role/dns.
                      pattern: ^arn:aws[^:]*:iam::[0-9]{12}:role/\S+$
                      type: string
                    sessionName:
                      description: The name under which CloudTrail shows the calls. Defaults to zonewarden.
                      maxLength: 64
                      type: string
                  required:
                  - roleARN
                  type: object
                type: array
              credentials:
                description: Where the first credentials come from.
                properties:
                  runtime:
                    description: >-
                      Write {}. Uses what the AWS SDK finds in Zonewarden's pod, such as Pod
                      Identity, IRSA or keys in the environment.
                    type: object
                required:
                - runtime
                type: object
              region:
                description: Where STS is called, such as eu-west-1. It also selects the partition.
                pattern: ^[a-z]{2,4}(-[a-z0-9]+)+-[0-9]+$
                type: string
            required:
            - accountID
            - credentials
            - region
            type: object
          status:
            description: The result of checking the credentials.
            properties:
              account:
                description: What the credentials reach.
                properties:
                  id:
                    description: The account's ID, or the server's address.
                    type: string
                required:
                - id
                type: object
              conditions:
                description: "Accepted: whether the spec is valid. Ready: whether the provider takes the credentials."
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
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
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
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                type: integer
            type: object
        required:
        - spec
        title: Route53Identity
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: webhookidentities.webhook.dns.appthrust.io
spec:
  group: webhook.dns.appthrust.io
  names:
    categories:
    - dns
    kind: WebhookIdentity
    plural: webhookidentities
    singular: webhookidentity
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.account.id
      name: URL
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: WebhookIdentity names a provider that speaks ExternalDNS's webhook protocol.
        properties:
          spec:
            description: Where the provider listens.
            properties:
              url:
                description: >-
                  An http or https URL, such as http://localhost:8888 for a sidecar. Only an
                  identity in Zonewarden's own namespace may name a sidecar. Ownership of records is
                  tied to this URL.
                maxLength: 1024
                minLength: 1
                type: string
            required:
            - url
            type: object
          status:
            description: The result of checking the credentials.
            properties:
              account:
                description: What the credentials reach.
                properties:
                  id:
                    description: The account's ID, or the server's address.
                    type: string
                required:
                - id
                type: object
              conditions:
                description: "Accepted: whether the spec is valid. Ready: whether the provider takes the credentials."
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
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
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
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                type: integer
            type: object
        required:
        - spec
        title: WebhookIdentity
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
