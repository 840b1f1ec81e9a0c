- id: pto-ls-check
  name: pto-ls --check
  description: Check .pto kernels.
  entry: pto-ls --check --force-exclude
  language: python
  files: \.pto$
  require_serial: true # it uses every core by itself
- id: pto-ls-fmt
  name: pto-ls fmt
  description: Format .pto kernels.
  entry: pto-ls fmt --force-exclude
  language: python
  files: \.pto$
