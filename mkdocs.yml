# `mkdocs build --strict` fails on a dead link or anchor, and on a page that is not in `nav`.
site_name: treekernels
site_description: Kernel learning on trees, text, source code and DNA, for Python
site_dir: target/site
use_directory_urls: false
exclude_docs: |
  *.py
  __pycache__/

nav:
  - Start:
      - Home: index.md
      - installing.md
      - tutorial.md
  - Guides:
      - Language:
          - texts.md
          - pairs.md
          - tagging.md
          - concepts.md
          - sentences.md
      - Code and DNA:
          - source-code.md
          - dna.md
      - Any model:
          - explaining.md
          - compiling.md
          - fragments.md
          - scaling.md
          - encoders.md
          - recipes.md
  - Reference:
      - kernels.md
      - learners.md
      - formats.md
      - cli.md
      - Moving from other tools: migrating.md
      - benchmarks.md
      - Python API:
          - Overview: api.md
          - api/trees.md
          - api/kernels.md
          - api/encoders.md
          - api/learners.md
          - api/ranking.md
          - api/sentences.md
          - api/tagging.md
          - api/frames.md
          - api/source-code.md
          - api/dna.md
          - api/explaining.md
          - api/scaling.md
          - api/saving.md
  - Internals:
      - design.md
      - contributing.md
      - adding-a-kernel.md
      - adding-an-encoder.md

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  # The reader's own fonts, so that the site fetches nothing from other hosts.
  font: false
  favicon: style/logo.svg
  logo: style/logo.svg
  features:
    - content.code.copy
    - navigation.footer
    - navigation.sections
    - navigation.tabs
    - navigation.tabs.sticky
    - search.highlight
    - toc.follow
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: custom
      accent: custom
      toggle: { icon: material/weather-night, name: Switch to dark colours }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: custom
      accent: custom
      toggle: { icon: material/weather-sunny, name: Switch to light colours }
extra_css: [style/manual.css]

# Only syntax that a git host also renders, so the pages read there too.
markdown_extensions:
  - def_list # For docstrings alone.
  - pymdownx.highlight
  - pymdownx.superfences
  - tables
  - toc:
      permalink: true
      toc_depth: 3
      # The anchors that a git host makes.
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }

plugins:
  - search:
      # So that `load_scorer` is found in `tk.load_scorer(path)`.
      separator: '[\s\-,:=()\[\]"/]+|\.(?!\d)'
  - mkdocstrings:
      handlers:
        python:
          # The installed package, not `python/`: `Tree` has its docstrings in the compiled core.
          paths: []
          options:
            allow_inspection: false
            extensions: [docs/api/docstrings.py]
            docstring_style: numpy
            heading_level: 2
            inherited_members: true
            filters: ["!^_", "^__call__$"]
            merge_init_into_class: true
            separate_signature: true
            line_length: 100
            show_bases: false
            show_labels: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_symbol_type_heading: true
