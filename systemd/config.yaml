# The agent reads this file as /etc/hostcaps/config.yaml. Every key is optional.
interval: 60s
removalGrace: 60s
probes:
  disable: []
labels:
  # example.com/rack: r12
allowRestricted: []
