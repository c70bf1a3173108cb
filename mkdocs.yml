# `make docs` builds the manual into build/site. Any warning, such as a broken link, fails it.
site_name: nnopt
site_description: Combinatorial optimisation with neural networks
site_dir: build/site
strict: true
use_directory_urls: false # so that the site can be read from its files
exclude_docs: "/*.py"
hooks: [docs/hooks.py]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: readthedocs
  highlightjs: false # It would come from another host.
  collapse_navigation: true
  navigation_depth: 3

extra_css: [site.css]

markdown_extensions:
  - pymdownx.highlight: { noclasses: true }
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 2 }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            extensions: [docs/docstrings.py]
            docstring_options: { warn_missing_types: false, warn_unknown_params: false }
            docstring_section_style: list
            filters: # What the manual shows is a promise, so it leaves out the package's own helpers.
              - "!^_"
              - "!^(placeholder_threshold|without_placeholders|known_cities|fault_count|listing)$"
              - "!^(is_plain|goal|limits|terms|term_costs|constraint_names?|fingerprint|describe)$"
              - "!^(free|reach|as_state|resting_activity|misses|system|explicit|reseed|assuming)$"
              - "!^(log_temperatures|scores_small_tours|updated|ship|examples|split)$"
              - "!^(stills|pictures|draw)$"
            group_by_category: false
            line_length: 90
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false

nav:
  - Contents: index.md
  - Quick start: quick-start.md
  - Guides:
      - guides/delivery-day.md
      - guides/roster.md
      - guides/tsplib-report.md
      - guides/qubo.md
      - guides/teaching.md
  - Reference:
      - reference/solving.md
      - reference/command-line.md
      - Python API: [All names: reference/api.md] # The hook adds a page for each row of its table.
      - Problems:
          - reference/tours.md
          - reference/fleets.md
          - reference/models.md
          - reference/binary-problems.md
          - reference/graph-problems.md
          - reference/proofs.md
          - reference/dimod.md
      - Files:
          - reference/files.md
          - reference/fleet-files.md
          - reference/formats.md
          - reference/solutions.md
      - Measuring and learning:
          - reference/benchmarks.md
          - reference/tuning.md
          - reference/learners.md
      - Running:
          - reference/deployment.md
          - reference/gpu.md
          - reference/limits.md
  - How it works:
      - how/hopfield.md
      - how/annealing.md
      - how/graph-networks.md
      - Tours:
          - how/ring.md
          - how/tsp-by-edge.md
          - how/position.md
          - how/polish.md
          - how/proofs.md
      - Fleets and models:
          - how/fleet-networks.md
          - how/route-search.md
          - how/model-search.md
      - The code:
          - architecture.md
          - how/new-problem.md
