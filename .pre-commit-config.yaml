# noxfile.py installs the versions that are pinned here.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: ruff check --fix --force-exclude
        language: python
        types_or: [python, jupyter]
        additional_dependencies: &ruff [ruff==0.17.8]
      - id: ruff-format
        name: ruff format
        entry: ruff format --force-exclude
        language: python
        types_or: [python, jupyter]
        additional_dependencies: *ruff
      - id: lint-imports
        name: lint-imports
        entry: lint-imports
        language: python
        files: ^(jtorch/|pyproject\.toml$)
        pass_filenames: false
        additional_dependencies: [import-linter==2.18]
      - id: mypy
        name: mypy
        entry: mypy
        language: python
        files: ^(jtorch/|pyproject\.toml$)
        pass_filenames: false
        additional_dependencies: [mypy==2.5.0, jax]
