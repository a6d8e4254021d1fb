# To keep the history of runs here: export DAGSTER_HOME="$PWD/dagster_home"
# Without that, Dagster makes a temporary instance and reads this file through the link in the top folder.
telemetry:
  enabled: false
nux:
  enabled: false
