# Growing the batch does what decaying the rate does, in fewer updates (Ruder 2017).
dataset: {name: unit_sphere, rows: 5000, features: 10, split: none}
model: {name: linear_classifier, l2: 0.01, intercept: false}
loss: {name: logistic, base: e}
optimizer:
  - {name: sgd, lr: 1, label: constant}
  - {name: sgd, lr: 1, label: halve the rate, schedule: {name: step, factor: 0.5, every: 5}}
  - {name: sgd, lr: 1, label: double the batch, schedule: {name: batch_growth, factor: 2, every: 5}}
  - {name: sgd, lr: 1, label: warm restarts, schedule: {name: warm_restarts, every: 5, growth: 2}}
training: {epochs: 35, batch_size: 8, sampling: replacement}
figures:
  - {title: Schedules by updates, show: gap, against: steps}
  - {title: Schedules by passes, show: gap, against: passes}
