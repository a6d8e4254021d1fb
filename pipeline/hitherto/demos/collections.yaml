# Hitherto's collections demo. The invoices are synthetic: no row describes a real customer.
name: collections
description: Which open invoices will still be unpaid in two weeks? (synthetic data)
entity: invoice

tables:
  invoices:
    source: &database sqlite:///collections.db
    table: invoices
    key: invoice
    time: issued
    columns:
      invoice: id
      customer: id
      region: category
      amount: {type: number, min: 0}
      issued: date
      due: {type: date, known: ahead}              # fixed when the invoice is written
      settled: date
      days_late: {type: number, known: settled}    # without `known` it would leak, and the run stops
  disputes:
    source: *database
    table: disputes
    time: opened
    columns: {invoice: id, opened: date}

population: {of: invoices, until: settled}
predict: {kind: window, of: invoices.settled, agg: none, horizon: 2w}
cutoffs: {start: 2022-10, score_from: 2024-01, points: 2w}
training: {history: 15mo, refit: 3mo}

features:
  amount: {of: invoices.amount, agg: last, description: amount}
  region: {of: invoices.region, agg: last, description: region}
  age: {of: invoices.issued, agg: days_since, description: days since the invoice was issued}
  due_soon: {of: invoices.due, agg: any, next: 2w, description: whether it falls due within two weeks}
  until_due: {of: invoices.due, agg: days_until, description: days until it is due}
  overdue: {of: invoices.due, agg: days_since, description: days overdue}
  disputed: {of: disputes, agg: any, description: whether it is disputed}

  # The customer's other invoices, as far as they had been settled at the time.
  usual_delay: {of: invoices.days_late, agg: mean, by: invoices.customer, description: customer's usual days late}
  recent_delay:
    {of: invoices.days_late, agg: mean, by: invoices.customer, window: 90d, description: customer's days late in the last 90 days}
  slipping: {expr: recent_delay - usual_delay, description: rise in the customer's days late}
  open_invoices:
    {of: invoices, agg: count, by: invoices.customer, where: settled is missing, description: number of open invoices from this customer}
