# Training error only rises with the penalty, while held-out error first falls.
dataset:
  name: synthetic_regression
  rows: 2000
  features: 80
  noise: 1
  split: {validation: 0.75, test: 0.2}  # 100 training rows, for 80 weights
model: {name: linear_regressor, l2: [0.001, 0.01, 0.1, 0.3, 1, 3, 10, 100]}
loss: squared
optimizer: exact
seeds: 1
figures:
  - title: Error along the penalty
    show: [validation_rmse, train_rmse]
    against: model.l2
    lines: metric
    log: true
