site_name: dimension-discovery
site_description: Find the dimensions that people argue along, and measure what one stance label loses.
strict: true
use_directory_urls: false  # so that the site also opens from a disk
exclude_docs: |
  refresh.py
  __pycache__/

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # the theme would otherwise fetch its fonts from Google
  features: [content.code.copy, navigation.footer, navigation.sections]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: white, accent: indigo}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: black, accent: indigo}

extra_css: [style.css]

markdown_extensions:
  - pymdownx.highlight: {pygments_lang_class: true}
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 4}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: google
            docstring_section_style: list
            docstring_options: {returns_multiple_items: false, returns_named_value: false}
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false

nav:
  - Introduction: README.md
  - Guides:
      - guides/first-study.md
      - guides/chatbot.md
      - guides/dimensions.md
      - guides/colleagues.md
      - guides/crowd.md
      - guides/agreement-report.md
      - guides/existing-table.md
      - guides/revising.md
      - guides/evaluating.md
      - guides/estimating.md
      - guides/finding.md
      - guides/survey.md
      - guides/publishing.md
      - guides/several-targets.md
  - Reference:
      - reference/commands.md
      - reference/config.md
      - reference/files.md
      - reference/projects.md
      - reference/tables.md
      - reference/dates.md
      - reference/annotation.md
      - reference/models.md
      - reference/python.md
      - reference/api.md
  - Methods:
      - methods/discovery.md
      - methods/statistics.md
      - methods/evaluation.md
      - methods/labels.md
      - methods/estimation.md
  - The software:
      - benchmarks.md
      - architecture.md
