apiVersion: dns.appthrust.io/v1alpha1
kind: Provider
metadata:
  name: route53.dns.appthrust.io
spec:
  display:
    name: Amazon Route 53
    description: Hosted zones in an AWS account, with aliases and routing policies.
  versions:
    - name: v1alpha1
      served: true
      storage: true
      identity:
        resource:
          group: route53.dns.appthrust.io
          kind: Route53Identity
          scope: Namespaced
      zoneClass:
        schemas:
          parameters:
            openAPIV3Schema:
              type: object
              additionalProperties: false
              properties:
                zoneCreationPolicy:
                  description: Whether a Zone that adopts nothing gets a new public hosted zone.
                  type: string
                  enum: [Create, Deny]
                  default: Create
                zoneDeletionPolicy:
                  description: Whether a deleted Zone takes its hosted zone with it, even an adopted one.
                  type: string
                  enum: [Retain, Delete]
                  default: Retain
                sameNameZonePolicy:
                  description: Whether a hosted zone may be created beside a public one of the same domain.
                  type: string
                  enum: [Deny, Allow]
                  default: Deny
                tags:
                  description: Set on each hosted zone of the class. Its other tags stay.
                  type: object
                  maxProperties: 50
                  additionalProperties: {type: string, maxLength: 256}
        validationRules:
          - rule: >-
              self.spec.?parameters.?tags.orValue({}).all(key,
              key.matches('^.{1,128}$') && !key.matches('^(?i)aws:'))
            message: "a key in spec.parameters.tags has 1 to 128 characters and does not start with aws:; rename it"
      zone:
        schemas:
          adoption:
            openAPIV3Schema:
              type: object
              additionalProperties: false
              required: [hostedZoneId]
              properties:
                hostedZoneId:
                  description: The public or private hosted zone to take over, without /hostedzone/.
                  type: string
                  pattern: '^Z[A-Z0-9]+$'
                  maxLength: 32
          statusProviderData:
            openAPIV3Schema:
              type: object
              additionalProperties: false
              properties:
                hostedZoneID: {type: string}
      recordSet:
        supportedTypes: [A, AAAA, CAA, CNAME, MX, NS, PTR, SRV, TXT]
        schemas:
          options:
            openAPIV3Schema:
              type: object
              additionalProperties: false
              properties:
                alias:
                  description: Answers with the addresses of an AWS resource, or of another record in this zone.
                  type: object
                  additionalProperties: false
                  required: [dnsName, hostedZoneID, evaluateTargetHealth]
                  properties:
                    dnsName:
                      description: The target's full name.
                      type: string
                      pattern: '^[^\s/:\\.]+(\.[^\s/:\\.]+)*\.?$'
                      maxLength: 254
                    hostedZoneID:
                      description: The target's own hosted zone, such as that of its load balancer's region.
                      type: string
                      pattern: '^Z[A-Z0-9]+$'
                      maxLength: 32
                    evaluateTargetHealth:
                      description: Whether the alias is unhealthy when its target is. False for CloudFront.
                      type: boolean
                weight:
                  description: Weighted routing. This set's share of the answers.
                  type: integer
                  minimum: 0
                  maximum: 255
                region:
                  description: Latency routing. The AWS region that this set's targets are in.
                  type: string
                  pattern: '^[a-z]{2,4}(-[a-z0-9]+)+-[0-9]+$'
                failover:
                  description: Failover routing. This set's part in it.
                  type: string
                  enum: [PRIMARY, SECONDARY]
                geoLocation:
                  description: Geolocation routing. Whose queries this set answers.
                  type: object
                  additionalProperties: false
                  properties:
                    continentCode:
                      type: string
                      enum: [AF, AN, AS, EU, NA, OC, SA]
                    countryCode:
                      description: Two capitals, or * for every place that no other set covers.
                      type: string
                      pattern: '^([A-Z]{2}|\*)$'
                    subdivisionCode:
                      type: string
                      pattern: '^[A-Z0-9]{1,3}$'
                multiValueAnswer:
                  description: Multivalue routing. Up to eight healthy sets make one answer.
                  type: boolean
                  enum: [true]
                healthCheckID:
                  description: An existing health check. While it fails, other sets answer.
                  type: string
                  minLength: 1
                  maxLength: 64
          adoption:
            openAPIV3Schema:
              type: object
              additionalProperties: false
              required: [enabled]
              properties:
                enabled:
                  description: Takes over the existing record set, if its values, TTL and options match the spec.
                  type: boolean
          statusProviderData:
            openAPIV3Schema:
              type: object
              additionalProperties: false
        disableValidations:
          - {name: require-ttl, when: "self.spec.?options.?alias.hasValue()"}
          - {name: require-a-addresses, when: "self.spec.?options.?alias.hasValue()"}
          - {name: require-aaaa-addresses, when: "self.spec.?options.?alias.hasValue()"}
        validationRules:
          - rule: "!self.spec.?options.?alias.hasValue() || self.spec.type in ['A', 'AAAA']"
            message: an alias is an A or AAAA record; change spec.type, or remove spec.options.alias
          - rule: "!self.spec.?options.?alias.hasValue() || !has(self.spec.ttl)"
            message: an alias takes its target's TTL; remove spec.ttl
          - rule: >-
              !self.spec.?options.?alias.hasValue() ||
              size(self.spec.?a.?addresses.orValue([])) + size(self.spec.?aaaa.?addresses.orValue([])) == 0
            message: an alias takes its target's addresses; remove spec.a or spec.aaaa
          - rule: >-
              has(self.spec.setIdentifier) || !has(self.spec.options) ||
              !self.spec.options.exists(key, key in ['weight', 'region', 'failover', 'geoLocation', 'multiValueAnswer'])
            message: a routing policy chooses among the sets of one name and type; name this one in spec.setIdentifier
          - rule: >-
              !has(self.spec.setIdentifier) || (has(self.spec.options) &&
              self.spec.options.exists(key, key in ['weight', 'region', 'failover', 'geoLocation', 'multiValueAnswer']))
            message: spec.setIdentifier needs a routing policy; set weight, region, failover, geoLocation or multiValueAnswer in spec.options
          - rule: >-
              !has(self.spec.options) ||
              size(self.spec.options.filter(key, key in ['weight', 'region', 'failover', 'geoLocation', 'multiValueAnswer'])) < 2
            message: a set has one routing policy; keep one of weight, region, failover, geoLocation and multiValueAnswer in spec.options
          - rule: "!has(self.spec.setIdentifier) || self.spec.type != 'NS'"
            message: a delegation cannot be routed; remove spec.setIdentifier and the routing policy
          - rule: >-
              !self.spec.?options.?multiValueAnswer.hasValue() ||
              (self.spec.type != 'CNAME' && !has(self.spec.options.alias))
            message: multivalue routing takes no CNAME and no alias; give the values themselves, or use spec.options.weight
          - rule: >-
              !self.spec.?options.?geoLocation.hasValue() ||
              (has(self.spec.options.geoLocation.continentCode)
              ? size(self.spec.options.geoLocation) == 1 : has(self.spec.options.geoLocation.countryCode))
            message: spec.options.geoLocation names one place; give continentCode alone, or countryCode with or without subdivisionCode
