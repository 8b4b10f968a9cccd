{{ comment("Candidate dimensions for: " ~ discovery.target) }}
# Decide with `discovery review`. Or read candidates.html, edit here and run `discovery finalize`.
#   decision: keep        or drop, or merge with a line `into: <id>` below it. An undecided entry
#                         stays as it is: out of the codebook, unless --accept-top put it in.
#   favor, against        the positions on this dimension that speak for and against the target.
# Reword freely, inside the "double quotes". To add a dimension, copy an entry and give it a new id.
# A new definition or pole makes earlier answers stale, unless you add `same_meaning: true`,
# which holds for one revision.
# Examples go into the guidelines, so those texts are not scored. No command overwrites your edits.
format: {{ format }}

# What the overall label means.
label:
  favor: {{ label.favor | yaml }}
  against: {{ label.against | yaml }}

dimensions:
{% for candidate in discovery.candidates %}

  # {{ loop.index }}. Raised by {{ candidate.items | length }} of {{ discovery.texts.sampled }} texts: {{ candidate.favor_items | length }} on the favor pole, {{ candidate.against_items | length }} on the against pole.
{% set shown = examples(candidate) %}
{% for note in candidate.notes %}
{{ comment("Note: " ~ note, 2) }}
{% endfor %}
{% for item in (candidate.items | reject("in", shown) | list)[:2] %}
{{ comment("> " ~ ("[" ~ texts[item].context | truncate(80) ~ "] " if texts[item].context else "") ~ texts[item].text, 2) }}
{% endfor %}
  - id: {{ candidate.id | yaml }}
    decision: undecided
    name: {{ candidate.name | yaml }}
    definition: {{ candidate.definition | yaml }}
    favor: {{ candidate.favor | yaml }}
    against: {{ candidate.against | yaml }}
{% if candidate.suggest_merge %}
    neighbour: {{ candidate.neighbour | yaml }}
{% endif %}
{% if shown %}
    examples:
{% endif %}
{% for item, side in shown.items() %}
      - {{ "text: " if texts[item].context }}{{ texts[item].text | yaml }}{{ "  " ~ guess ~ " " ~ side if side else "" }}
{% if texts[item].context %}
        context: {{ texts[item].context | yaml }}
{% endif %}
{% endfor %}
{% endfor %}
