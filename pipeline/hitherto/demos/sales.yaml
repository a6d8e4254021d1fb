# Hitherto's sales demo. The stores are synthetic: no row describes a real business.
# Features and treatments are automatic.
name: sales
description: How much will each store sell on each of the next 14 days? (synthetic data)
entity: store

tables:
  sales:
    source: &database sqlite:///sales.db
    table: sales
    time: date
    period: 1d
    columns: {store: id, date: date, units: {type: number, min: 0}}
  promotions:
    source: *database
    table: promotions
    time: date
    period: 1d
    ahead: 28d                   # a discount is planned four weeks before its day
    columns: {store: id, date: date, discount: number}
  stores:
    source: *database
    table: stores
    static: true
    columns: {store: id, site: category}

predict: {kind: forecast, of: sales.units, distances: [1, 14]}
cutoffs: {start: 2023-01, score_from: 2024-07, points: 1w}
training: {refit: 2mo}
