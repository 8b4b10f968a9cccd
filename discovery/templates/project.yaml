# A project: several studies that go through each command together. Paths are relative to this file.
# Each config has its own target, model and folder, and can still be used by itself.
studies:
{% for config in configs %}
  - {{ config | yaml }}
{% endfor %}
# output: "..."    # the folder for the joint packets, report and benchmark
