site_name: calibcore
use_directory_urls: false  # So that the site also opens from a folder.
theme:
  name: readthedocs
  highlightjs: false  # It would come from another host.
  navigation_depth: 2
extra_css: [tools/site.css]
exclude_docs: |
  *.py
  __pycache__/
hooks: [docs/tools/hooks.py]
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
markdown_extensions:
  - pymdownx.arithmatex: {generic: true, tex_inline_wrap: ["", ""], tex_block_wrap: ["", ""]}
  - pymdownx.highlight: {noclasses: true, guess_lang: false}
  - pymdownx.superfences
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            docstring_section_style: list
            heading_level: 3
            members: false
            show_bases: false
            show_labels: false
            show_root_heading: true
            show_source: false
nav:
  - README.md
  - Guide:
      - guide/review.md
      - guide/language-model.md
      - guide/clinical-risk.md
      - guide/ship.md
      - guide/teach.md
  - Using it:
      - reference/dashboard.md
      - reference/command-line.md
      - reference/python.md
      - reference/shipping.md
      - reference/learn.md
  - Data:
      - reference/input-files.md
      - reference/formats.md
      - reference/language-models.md
      - reference/tasks.md
      - reference/censoring.md
  - Methods:
      - reference/definitions.md
      - reference/uncertainty.md
      - reference/findings.md
      - reference/recalibration.md
      - reference/methods.md
      - reference/decisions.md
      - reference/shift.md
  - Project:
      - architecture.md
      - benchmarks/README.md
      - sample_data/README.md
