# A study. Paths are relative to this file, and only `target` and `corpus` are required.
target: {{ target | yaml }}

corpus:
  path: {{ path | yaml }}
  # For several files: path: ["a.csv", "b.xlsx"], or a pattern such as "batches/*.csv"
  # Its columns: {{ columns | map("yaml") | join(", ") }}
{% if text %}
  text: {{ text | yaml }}
{% endif %}
{% if id %}
  id: {{ id | yaml }}
{% else %}
  # id: "..."                      # a column of ids; without one, rows are numbered
{% endif %}
{% if context | length > 1 %}
  context: [{{ context | map("yaml") | join(", ") }}]
{% elif context %}
  context: {{ context[0] | yaml }}
{% else %}
  # context: "..."                 # a question, title or parent post to show with each text
{% endif %}
{% if weight %}
  weight: {{ weight | yaml }}
{% else %}
  # weight: "..."                  # a column of survey weights
{% endif %}
{% if cluster %}
  cluster: {{ cluster | yaml }}
{% else %}
  # cluster: "..."                 # what rows that belong together share: a respondent, a thread
{% endif %}
{% if where %}
  where: {{ "{" }}{{ where | yaml }}: {{ target | yaml }}{{ "}" }}
{% else %}
  # where: {"column": "value"}     # use only the rows that match
{% endif %}
  # strip: ["#hashtag"]            # remove these from every text

sample: {size: 60, seed: 0}        # the texts that the model reads
categories: [favor, against, neutral]  # the answers, for the label and each dimension alike
# scale: ordinal                   # if the categories are steps in order
# candidates: 8                    # how many dimensions to propose

# Dimensions that you bring from the literature. They come first, each with its texts.
# dimensions:
#   - name: "Cost"                 # you may add definition, favor and against

# The model that finds the dimensions and reads the texts. There are three kinds:
{% for line in model_choices.splitlines() %}
#   {{ line }}
{% endfor %}
model: {{ model | yaml if model else "local" }}
