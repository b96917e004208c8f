site_name: Blau
site_dir: build/manual
strict: true
use_directory_urls: false
exclude_docs: "*.py"
hooks: [docs/reference.py]
validation: {anchors: warn, omitted_files: warn}
theme: {name: material, font: false, features: [navigation.sections, content.code.copy]}
markdown_extensions:
  - pymdownx.superfences
  - pymdownx.snippets: {base_path: [!relative $config_dir], check_paths: true}
  - toc: {permalink: true}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [configuration/python]
          options: {show_source: false, show_root_heading: true, separate_signature: true, filters: ["!^_"],
                    docstring_options: {warn_unknown_params: false, warn_missing_types: false}}
nav:
  - Start here: index.md
  - Install: install.md
  - How to:
      - Write a line: write-a-line.md
      - Tune a menu: tuning.md
      - Why did it not fire?: why-not.md
      - Check physics in your CI: check-physics.md
      - Measure throughput: throughput.md
      - Make pictures: pictures.md
      - Measure efficiency without truth: tistos.md
      - Align the trackers: alignment.md
      - Calibrate the ECAL: calibration.md
      - Write an algorithm: algorithms.md
      - Bring your own algorithm: plugins.md
      - Serve another experiment: experiments.md
  - Using Blau: [python.md, command.md, lines.md, sequences.md, menus.md, networks.md, checker.md]
  - Events: [input.md, formats.md, output.md, geometry.md, simulation.md, collisions.md, simulation-fidelity.md]
  - Online: [node.md, monitoring.md, embedding.md, replay.md, farm.md]
  - Reference: [reference/python.md, reference/algorithms.md, reference/variables.md]
  - Figures: [performance.md, physics.md]
  - Inside: [architecture.md, tracking.md, forward.md, seeding.md, downstream.md, fit.md, vertices.md, muons.md, ecal.md,
             testing.md, reliability.md]
