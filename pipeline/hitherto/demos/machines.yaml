# Hitherto's machines demo. The fleet is synthetic: no row describes a real machine.
# Machines that are still running, and those sold, teach the model too.
name: machines
description: How many days until each machine fails? (synthetic data)
entity: machine_id
complete_until: 2025-01-01       # failures are too rare to show by themselves how far the data goes

tables:
  machines:
    source: &database sqlite:///machines.db
    table: machines
    time: installed
    columns:
      machine_id: id
      model: category
      installed: date
      removed: date
      cause: {type: category, known: removed}
  readings:
    source: *database
    table: readings
    time: date
    columns: {machine_id: id, date: date, load: number, vibration: number, temperature: number}

population: {of: machines, until: removed}
predict: {kind: time_to_event, of: machines.removed, where: "cause == 'failure'", horizon: 90d}
cutoffs: {start: 2021-01, score_from: 2024-01}
training: {refit: 3mo}

features:
  machine_model: {of: machines.model, agg: last, description: model}
  age: {of: machines.installed, agg: days_since, description: days in service}
  load: {of: readings.load, agg: mean, description: mean load}
  vibration: {of: readings.vibration, agg: mean, window: 4w, description: vibration in the last 4 weeks}
  usual_vibration: {of: readings.vibration, agg: median, description: usual vibration}
  extra_vibration: {expr: vibration - usual_vibration, description: vibration above its usual level}
  vibration_trend: {of: readings.vibration, agg: slope, window: 12w, description: trend in vibration over 12 weeks}
  temperature: {of: readings.temperature, agg: mean, window: 4w, description: temperature in the last 4 weeks}
  temperature_trend: {of: readings.temperature, agg: slope, window: 12w, description: trend in temperature over 12 weeks}
