# Hitherto's inspections demo. The restaurants are synthetic: no row describes a real business.
# Every inspection is predicted on its own morning.
name: inspections
description: What will each restaurant inspection score? (synthetic data)
entity: restaurant_id

tables:
  restaurants:
    source: &database sqlite:///inspections.db
    table: restaurants
    time: opened
    columns: {restaurant_id: id, opened: date, service: category}
  inspections:
    source: *database
    table: inspections
    time: date
    columns:
      restaurant_id: id
      date: date
      type: category
      inspector: category
      score: {type: number, min: 0, max: 100, vouched: true}   # known on the day of the visit

predict: {kind: event, of: inspections.score, given: [type, inspector]}   # known before the visit
cutoffs: {start: 2020-01, every: 3mo, score_from: 2023-01, end: 2024-10}
training: {history: 36mo}
models: [baseline, rule, linear, forest, boosted]

features:
  previous_score: {of: inspections.score, agg: last, description: previous score}
  own_mean: {of: inspections.score, agg: mean, window: 3y, description: mean score over 3 years}
  recent_mean: {of: inspections.score, agg: ewm, half_life: 1y, description: recent mean score}
  overall_mean: {of: inspections.score, agg: mean, by: everyone, window: 1y, description: everyone's mean over a year}
  since_inspection: {of: inspections, agg: days_since, description: days since the last inspection}
  since_opening: {of: restaurants.opened, agg: days_since, description: days since opening}
  service: {of: restaurants.service, agg: last, description: kind of service}
