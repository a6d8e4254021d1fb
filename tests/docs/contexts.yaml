# Most examples in the docs are a part of a spec. Each is laid over its page's entry here, or else over `shop`.
shop: &shop
  name: docs
  entity: customer_id
  tables:
    customers:
      time: joined
      columns: {customer_id: id, joined: date, cancelled: date, name: text, zone: category, postcode: category}
    orders:
      time: placed
      columns: {customer_id: id, placed: date, amount: number, channel: category, note: text, lat: number, lon: number}
    invoices: {time: sent, columns: {customer_id: id, sent: date, paid: date, amount: number}}
    calls: {time: began, columns: {customer_id: id, began: timestamp}}
    stays: {time: came, columns: {customer_id: id, came: date, left: date, how: {type: category, known: left}}}
    holidays: {static: true, columns: {day: {type: date, known: ahead}}}
    areas: {static: true, columns: {postcode: category, income: number, lat: number, lon: number}}
  predict: {kind: window, of: orders, horizon: 3mo}

staff: &staff
  name: docs
  entity: worker_id
  tables:
    workers: {time: hired, columns: {worker_id: id, hired: date, left: date, reason: {type: category, known: left}}}
    jobs: {time: began, columns: {worker_id: id, began: date, title: category, manager: {type: id, to: workers}}}
    pay: {time: effective, columns: {worker_id: id, effective: date, salary: number, office: category}}
    reviews: {time: reviewed, columns: {worker_id: id, reviewed: date, rating: number}}
    days_off: {time: started, columns: {worker_id: id, started: date, days: number}}
    invoices: {time: sent, columns: {worker_id: id, sent: date}}
    stays: {time: admitted, columns: {worker_id: id, admitted: date, discharged: date, ward: category}}
    inspections:
      time: at
      columns: {worker_id: id, at: date, score: {type: number, known: 1d}, type: category, inspector: category}
  population: {of: workers, until: left}
  predict: {kind: window, of: workers.left, horizon: 3mo}

data.md: *staff
features.md: *staff
questions.md: *staff

derived-data.md:
  <<: *shop
  entity: customer
  tables:
    lines: {time: scanned, columns: {customer: id, basket: id, scanned: timestamp, price: number}}
  predict: {kind: window, of: lines, horizon: 1mo}

forecasting.md: &forecast
  name: docs
  entity: store
  tables:
    sales: {time: date, columns: {store: id, date: date, units: number}}
  predict: {kind: forecast, of: sales.units, distances: [1, 14]}

forecast-models.md: *forecast

models.md:
  <<: *shop
  features:
    trips: {of: orders, agg: count, window: [26w]}

operations.md:
  <<: *staff
  tables:
    workers: {time: hired, columns: {worker_id: id, hired: date, left: date}}
    pay: {time: effective, columns: {worker_id: id, effective: date, salary: number}}
    holidays: {static: true, columns: {day: {type: date, known: ahead}}}

time-to-event.md:
  <<: *shop
  predict: {kind: time_to_event, of: orders, horizon: 3mo}
