# Hitherto's retention demo. The company is synthetic: no row describes a real person.
# Edit this file and run it again: only what changed is rebuilt.
name: retention
description: Who will quit within three months? (synthetic data)
entity: worker_id

tables:
  workers:                       # one row a spell, so a rehired worker has two
    source: &database sqlite:///retention.db
    table: workers
    time: hired
    columns:
      worker_id: id
      hired: date
      left: date                                  # hidden until that day has passed
      reason: {type: category, known: left}       # and hidden with it
      gender: {type: category, sensitive: true}   # never reaches a model; the report compares its groups
  jobs:
    source: *database
    table: jobs
    time: effective
    columns:
      worker_id: id
      effective: date
      department: category
      title: category
      manager: {type: id, to: workers}
      change: category
  pay:
    source: *database
    table: pay
    time: effective
    recorded: entered            # a backdated raise is not known until it is entered
    columns: {worker_id: id, effective: date, entered: date, salary: {type: number, min: 0}, change: category}
  reviews:
    source: *database
    table: reviews
    time: reviewed
    recorded: entered
    columns: {worker_id: id, reviewed: date, entered: date, rating: {type: number, min: 1, max: 5}}
  days_off:
    source: *database
    table: days_off
    time: started
    columns: {worker_id: id, started: date, kind: category, days: number}
  acquisitions:                  # the workers who came with a bought company
    source: *database
    table: acquisitions
    time: closed
    columns: {worker_id: id, closed: date}

population: {of: workers, until: left}
predict: {kind: window, of: workers.left, agg: any, where: "reason == 'quit'", horizon: 3mo}
cutoffs: {start: 2021-01, score_from: 2023-10}
training: {history: 30mo, refit: 3mo}

features:
  # The simple ones: what a snapshot of the staff shows.
  department: {of: jobs.department, agg: last, description: department}
  salary: {of: pay.salary, agg: last, description: salary}
  rating: {of: reviews.rating, agg: last, description: latest rating}
  was_acquired: {of: acquisitions, agg: any, description: whether they came with an acquisition}

  # The worker's own history.
  tenure: {of: workers.hired, agg: days_since, description: days since hire}
  anniversary: {of: workers.hired, agg: anniversary, description: whether a work anniversary is near}
  since_promotion:
    {of: jobs, agg: days_since, where: "change in ['hire', 'promotion']", description: days at the current level}
  raises: {of: pay, agg: count, where: "change == 'raise'", window: 2y, description: number of raises in the last 2 years}
  rating_change: {of: reviews.rating, agg: change, description: change in rating since the review before}
  single_days_off:
    {of: days_off, agg: count, where: "days == 1", window: 90d, description: number of single days off in the last 90 days}
  # Shares vest 12 and 24 months after an acquisition: people wait, and then they go.
  acquired: {of: acquisitions, agg: days_since, ranges: [0mo, 12mo, 15mo, 24mo, 27mo]}

  # The manager, the team and the peers, as they stood at the time.
  manager_rating: {of: reviews.rating, agg: last, via: jobs.manager, description: manager's latest rating}
  team_quits_1y: &team_quits
    of: workers.left
    agg: attrition               # leavers over average headcount
    where: "reason == 'quit'"
    by: jobs.manager
    window: 1y
    description: team's quit rate in the last year
  team_quits_3mo: {<<: *team_quits, window: 3mo, description: team's quit rate in the last 3 months}
  team_quits_2y: {<<: *team_quits, window: 2y, description: team's quit rate in the last 2 years}
  team_quits_year_before: {<<: *team_quits, offset: 1y, description: team's quit rate in the year before}
  team_quits_rise: {expr: team_quits_1y - team_quits_year_before, description: rise in the team's yearly quit rate}
  pay_in_range: {of: pay.salary, agg: position, among: jobs.title, description: position in the title's pay range}
  pay_to_median:
    {of: pay.salary, agg: ratio_to_median, among: jobs.title, description: salary as a multiple of the title's median}
