# The two kinds of object that `nfd.objects` follows, for a cluster that never had NFD.
# Install them with the chart's nfdCrds.enabled, or with `kubectl create -f`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodefeaturerules.nfd.k8s-sigs.io
spec:
  group: nfd.k8s-sigs.io
  scope: Cluster
  names:
    kind: NodeFeatureRule
    listKind: NodeFeatureRuleList
    plural: nodefeaturerules
    singular: nodefeaturerule
    shortNames: [nfr]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: Rules that each node checks against its own features.
          type: object
          required: [spec]
          properties:
            apiVersion: { type: string }
            kind: { type: string }
            metadata: { type: object }
            spec:
              type: object
              required: [rules]
              properties:
                rules:
                  description: They run in this order.
                  type: array
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: { type: string }
                      matchFeatures: &terms
                        description: Terms that must all hold.
                        type: array
                        items:
                          type: object
                          required: [feature]
                          properties:
                            feature:
                              description: What the term looks at, such as pci.device.
                              type: string
                            matchName: &expression
                              type: object
                              required: [op]
                              properties:
                                op:
                                  type: string
                                  enum:
                                    - Exists
                                    - DoesNotExist
                                    - In
                                    - NotIn
                                    - InRegexp
                                    - Gt
                                    - Ge
                                    - Lt
                                    - Le
                                    - GtLt
                                    - GeLe
                                    - IsTrue
                                    - IsFalse
                                value:
                                  description: The operands. Put numbers in quotes.
                                  type: array
                                  items: { type: string }
                                type:
                                  description: With "version", a comparison is of versions.
                                  type: string
                            matchExpressions:
                              description: A test for each named element of the feature.
                              type: object
                              additionalProperties: *expression
                      matchAny:
                        description: Alternatives, of which one must hold.
                        type: array
                        items:
                          type: object
                          required: [matchFeatures]
                          properties:
                            matchFeatures: *terms
                      labels:
                        description: Labels for a Node that matches.
                        type: object
                        additionalProperties: { type: string }
                      labelsTemplate:
                        description: A Go template that prints more labels, one KEY=VALUE a line.
                        type: string
                      vars:
                        description: Values that only later rules see, as the feature rule.matched.
                        type: object
                        additionalProperties: { type: string }
                      varsTemplate:
                        description: A Go template that prints more vars, one KEY=VALUE a line.
                        type: string
                      annotations:
                        description: Annotations for a Node that matches.
                        type: object
                        additionalProperties: { type: string }
                      extendedResources:
                        description: Quantities for the capacity of a Node that matches.
                        type: object
                        additionalProperties: { type: string }
                      taints:
                        description: Taints for a Node that matches, where taints are turned on.
                        type: array
                        items:
                          type: object
                          required: [key, effect]
                          properties:
                            key: { type: string }
                            value: { type: string }
                            effect: { type: string }
                            timeAdded: { type: string, format: date-time }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodefeatures.nfd.k8s-sigs.io
spec:
  group: nfd.k8s-sigs.io
  scope: Namespaced
  names:
    kind: NodeFeature
    listKind: NodeFeatureList
    plural: nodefeatures
    singular: nodefeature
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: Features and labels for the Node that the label nfd.node.kubernetes.io/node-name names.
          type: object
          required: [spec]
          properties:
            apiVersion: { type: string }
            kind: { type: string }
            metadata: { type: object }
            spec:
              type: object
              properties:
                labels:
                  description: Labels for the Node.
                  type: object
                  additionalProperties: { type: string }
                features:
                  description: What rules can match, by the feature's type and then its name.
                  type: object
                  properties:
                    flags:
                      description: Features that are sets of names.
                      type: object
                      additionalProperties:
                        type: object
                        required: [elements]
                        properties:
                          elements:
                            type: object
                            additionalProperties: { type: object }
                    attributes:
                      description: Features that map names to text.
                      type: object
                      additionalProperties:
                        type: object
                        required: [elements]
                        properties:
                          elements:
                            type: object
                            additionalProperties: { type: string }
                    instances:
                      description: Features that are lists of things, such as devices.
                      type: object
                      additionalProperties:
                        type: object
                        required: [elements]
                        properties:
                          elements:
                            type: array
                            items:
                              type: object
                              required: [attributes]
                              properties:
                                attributes:
                                  type: object
                                  additionalProperties: { type: string }
