# The paper's five targets as one project. docs/guides/several-targets.md goes through it.
# Each config says where its corpus is published, and where to put the file.
studies:
  - climate.yaml
  - abortion.yaml
  - biden.yaml
  - fauci.yaml
  - school-closures.yaml
output: ../outputs/paper
