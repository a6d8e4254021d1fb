# The recipe of Bryan Shalloway's "Feature Engineering with Sliding Windows and Lagged Inputs", which predicts the scores
# of restaurant inspections in Wake County. Like the article, it leaves out names and places on ethical grounds.
# WAKE_DATA is the folder that holds inspections.csv.gz and restaurants.csv.gz.
name: wake_article
entity: restaurant_id
tables:
  restaurants:
    source: ${WAKE_DATA}/restaurants.csv.gz
    static: true
    columns: {restaurant_id: id, opened: date}
  inspections:
    source: ${WAKE_DATA}/inspections.csv.gz
    time: date
    columns: {restaurant_id: id, date: date, score: {type: number, vouched: true}, type: category}
population: {of: inspections}   # only restaurants with an earlier inspection
predict: {kind: event, of: inspections.score, given: [type]}

# The month before a cutoff and the 36 before that train, the next 3 assess, and the cutoffs step by 3.
cutoffs: {start: 2016-02, every: 3mo, score_from: 2019-02, end: 2021-08}
training: {history: 37mo}
models: [baseline, linear, forest]   # baseline is the null model

features:
  previous_score: {of: inspections.score, agg: last}
  own_mean: {of: inspections.score, agg: mean, window: 3y}
  overall_mean: {of: inspections.score, agg: mean, window: 1y, by: everyone}
  days_since_opening: {of: restaurants.opened, agg: days_since}
  days_since_inspection: {of: inspections, agg: days_since}
  weekday: {derive: weekday, names: true}
  month: {derive: month, names: true}

  logged_days: {encode: log, of: [days_since_opening, days_since_inspection]}
  pooled_type: {encode: pool_rare, of: type, min_rows: 50}
  dummies: {encode: one_hot, of: [pooled_type, weekday, month], drop_first: true}
  filled: {encode: impute}
  varying: {encode: drop_constant}
  scaled: {encode: standardize}
