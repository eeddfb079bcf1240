root: README
subtrees:
  - caption: Start here
    entries:
      - file: docs/installing
      - file: docs/for_training
      - file: docs/for_comparing
      - file: docs/for_language_models
      - file: docs/for_designing
      - file: docs/for_studies
  - caption: Tutorials
    entries:
      - file: docs/tutorial
      - file: docs/own_method
      - file: docs/adding_a_game
  - caption: Guides to training
    entries:
      - file: docs/environments
      - file: docs/jax
      - file: docs/libraries
      - file: docs/training
      - file: docs/lookahead
      - file: docs/series
      - file: docs/partners
      - file: docs/boards
  - caption: Guides to scoring
    entries:
      - file: docs/benchmark
      - file: docs/evaluation
      - file: docs/language_models
      - file: docs/puzzles
  - caption: Guides to playing
    entries:
      - file: docs/playing
      - file: docs/browser
      - file: docs/studies
      - file: docs/designing
  - caption: Reference
    entries:
      - file: docs/alfea
      - file: docs/wizard_race
      - file: docs/spellbook
      - file: docs/tasks
      - file: docs/baselines
      - file: docs/reference/commands
      - file: docs/reference/envs
      - file: docs/reference/agents
      - file: docs/reference/evaluation
      - file: docs/reference/training
      - file: docs/registration
      - file: docs/file_formats
      - file: docs/limits
      - file: docs/performance
      - file: docs/glossary
  - caption: The project
    entries:
      - file: docs/compatibility
      - file: CHANGELOG
      - file: CONTRIBUTING
      - file: docs/architecture
