apiVersion: v2
name: hostcaps
description: A node agent that probes its host and keeps its own Node's labels true
type: application
version: 0.1.0
appVersion: 0.1.0
