# What will each restaurant inspection in Wake County score, and what does each family of techniques add?
# WAKE_DATA is the folder that holds inspections.csv.gz and restaurants.csv.gz. wake_toolbox.py compares the families.
#
# A restaurant's name gives away its cuisine, and so its owner's likely ethnicity. Its place gives away a neighbourhood's
# income and race. A model that reads them can direct inspections by those traits without ever seeing them. They are
# here to be measured: do not deploy them without a legal and ethical review.
name: wake_toolbox
entity: restaurant_id
tables:
  restaurants:
    source: ${WAKE_DATA}/restaurants.csv.gz
    static: true
    columns: {restaurant_id: id, opened: date, name: text, city: category, lon: number, lat: number}
  inspections:
    source: ${WAKE_DATA}/inspections.csv.gz
    time: date
    columns: {restaurant_id: id, date: date, score: {type: number, vouched: true}, type: category, inspector: category}
predict: {kind: event, of: inspections.score, given: [type, inspector]}
cutoffs: {start: 2016-01, every: 3mo, score_from: 2019-01, end: 2021-07}
training: {history: 36mo}
models: [baseline, linear, boosted]
features:
  last_score: {of: inspections.score, agg: last}
  score: {of: inspections.score, agg: [mean, min], window: 3y}
  everyones_score: {of: inspections.score, agg: mean, window: 1y, by: everyone}
  days_since_inspection: {of: inspections, agg: days_since}
  days_open: {of: restaurants.opened, agg: days_since}

  time_weekday: {derive: weekday, names: true}
  time_month: {derive: month, names: true}
  time_since_holiday: {derive: days_since_holiday, country: US, region: NC}

  name_length: {derive: word_count, of: restaurants.name}
  name_words: {encode: tfidf, of: restaurants.name, min_rows: 40, stop_words: english}

  place_km_to_raleigh: {derive: distance_km, of: [restaurants.lat, restaurants.lon], to: [35.78, -78.64]}
  place_bands: {encode: quantile_bins, of: [restaurants.lat, restaurants.lon], bins: 6}
  place_cell: {encode: interactions, of: place_bands, keep: false}
  place_score: {encode: bin_count, of: [place_cell, restaurants.city], relative: true}

  inspector_score: {encode: bin_count, of: inspector, relative: true, keep: true}
  inspector_rank: {encode: count_rank, of: inspector, keep: true}
