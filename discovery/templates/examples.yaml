# Settled cases. To show one in the next guidelines, copy its lines under that dimension's
# `examples:` in consolidation.yaml, and run `discovery finalize`. Answers already given stay scored.
{% for dimension, settled in cases.items() %}

  - id: {{ dimension | yaml }}
    examples:
{% for case in settled %}
      - text: {{ texts[case.item].text | yaml }}
{% if texts[case.item].context %}
        context: {{ texts[case.item].context | yaml }}
{% endif %}
        answer: {{ case.answer | yaml }}
{% if case.reason %}
        reason: {{ case.reason | yaml }}
{% endif %}
{% endfor %}
{% endfor %}
