site_name: lc-middleware-kit
site_description: LangChain agent middleware for teams who ship agents to Japanese users.

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections, navigation.footer, toc.integrate]
  palette: { primary: teal }

hooks: [docs/hooks.py]
exclude_docs: |
  hooks.py
  __pycache__/

plugins:
  - search:
      lang: [en, ja]
      separator: '[\s\-,:;!?=()\[\]{}"/、。，．・：「」（）？！]+|\.(?!\d)'
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            show_source: false
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            signature_crossrefs: true
            show_bases: false
            merge_init_into_class: true
            separate_signature: true
            show_signature_annotations: true
            docstring_options: { warn_unknown_params: false }

markdown_extensions:
  - admonition
  - attr_list
  - toc: { permalink: true }
  - pymdownx.highlight
  - pymdownx.snippets: { check_paths: true, dedent_subsections: true }
  - pymdownx.superfences

validation: { anchors: warn, omitted_files: warn, unrecognized_links: warn }

nav:
  - Quickstart: index.md
  - tutorial.md
  - Demo app: demo.md
  - Scenarios:
      - scenarios/email.md
      - scenarios/resilient.md
      - scenarios/tool-selector.md
      - scenarios/stacks.md
      - controller.md
  - Middleware:
      - middleware/guard.md
      - middleware/placeholders.md
      - middleware/attachments.md
      - detection.md
      - middleware/approval.md
      - middleware/summary.md
      - middleware/resilience.md
      - middleware/limits.md
      - middleware/selector.md
      - middleware/ranker.md
      - middleware/log.md
  - Outside an agent:
      - outside-an-agent.md
      - command.md
  - Guides:
      - guides/examples.md
      - guides/support-desk.md
      - guides/production.md
      - providers.md
      - threat-model.md
      - guides/from-stock.md
      - guides/testing.md
      - guides/own-middleware.md
      - guides/mistakes.md
  - Benchmarks:
      - benchmarks/overhead.md
      - benchmarks/detection.md
      - benchmarks/tasks.md
      - benchmarks/files.md
      - benchmarks/inbox.md
      - benchmarks/outage.md
      - benchmarks/ranking.md
  - 日本語:
      - ja/tutorial.md
      - ja/guard.md
  - Reference:
      - api.md
      - architecture.md
