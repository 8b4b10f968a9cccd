# A study. Paths are relative to this file, and only `target` and `corpus` are required.
target: {{ target | yaml }}

corpus:
  path: {{ path | yaml }}
  # Its columns: {{ columns | map("yaml") | join(", ") }}
  text: {{ text | yaml }}
{% if id %}
  id: {{ id | yaml }}
{% else %}
  # id: "..."                      # a column of ids; without one, rows are numbered
{% endif %}
{% if where %}
  where: {{ "{" }}{{ where | yaml }}: {{ target | yaml }}{{ "}" }}
{% else %}
  # where: {"column": "value"}     # use only the rows that match
{% endif %}
  # strip: ["#hashtag"]            # remove these from every text

sample: {size: 60, seed: 0}        # the texts that the model reads
categories: [favor, against, neutral]  # the answers, for the label and each dimension alike
candidates: 8                      # how many dimensions to propose

# `local` runs a small open model on this machine: no key, and no text leaves it.
# A stronger one is named like openai/gpt-4o-mini, and is sent the sampled texts.
model: local
# For texts that are not in English:
# embedding_model: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
