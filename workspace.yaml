# `dagster dev` shows the synthetic demo, or the specs that HITHERTO_SPECS lists. See docs/dagster.md.
load_from:
  - python_module:
      module_name: dagster_hitherto.workspace
      location_name: hitherto
