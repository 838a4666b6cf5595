apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: hostreports.hostcaps.dev
spec:
  group: hostcaps.dev
  scope: Cluster
  names:
    kind: HostReport
    listKind: HostReportList
    plural: hostreports
    singular: hostreport
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - { name: OS, type: string, jsonPath: .spec.summary.os }
        - { name: Kernel, type: string, jsonPath: .spec.summary.kernel }
        - { name: Threads, type: integer, jsonPath: .spec.summary.threads }
        - { name: GiB, type: integer, jsonPath: .spec.summary.memoryGib }
        - { name: GPUs, type: integer, jsonPath: .spec.summary.gpus }
        - { name: Changed, type: date, jsonPath: .spec.summary.lastChangeTime }
        - { name: Change, type: string, jsonPath: .spec.summary.lastChange }
        - { name: Runtime, type: string, jsonPath: .spec.summary.runtime, priority: 1 }
        - { name: Product, type: string, jsonPath: .spec.summary.product, priority: 1 }
        - { name: CPU, type: string, jsonPath: .spec.summary.cpu, priority: 1 }
        - { name: GPU, type: string, jsonPath: .spec.summary.gpuModel, priority: 1 }
        - { name: Age, type: date, jsonPath: .metadata.creationTimestamp }
      schema:
        openAPIV3Schema:
          description: What the hostcaps agent knows of one Node's host. Only that agent writes it.
          type: object
          required: [spec]
          properties:
            spec:
              description: The sources' states, the facts, and a history of changes.
              type: object
              required: [formatVersion]
              # One owner for the whole keeps managedFields to a line.
              x-kubernetes-map-type: atomic
              x-kubernetes-preserve-unknown-fields: true
              properties:
                formatVersion:
                  description: A reader must not use a report whose version is newer than it knows.
                  type: integer
