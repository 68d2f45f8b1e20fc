# These hooks run the tools in .venv, so they have the versions that constraints.txt pins and CI uses.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check --fix --force-exclude
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format --force-exclude
        language: system
        types: [python]
      - id: types-and-layers
        name: mypy and import-linter
        entry: make --silent types
        language: system
        files: ^(slowwave|flows|tasks|deployments)/.*\.py$|^pyproject\.toml$
        pass_filenames: false
      - id: reference
        name: regenerate docs/reference.md
        entry: make --silent docs
        language: system
        files: ^(slowwave|flows|tasks|deployments)/.*\.py$|^docs/(generate_reference\.py|reference\.md)$
        pass_filenames: false
