# Wild targets drag the squared loss away, and barely move the absolute and Huber losses.
dataset: {name: synthetic_regression, rows: 1000, features: 20, outliers: [0, 0.05, 0.1, 0.2, 0.3]}
model: linear_regressor
loss: [squared, absolute, huber]
optimizer: exact  # so that the losses alone differ
seeds: 1
figures:  # only training rows are corrupted
  - title: Losses under outliers
    show: test_rmse
    against: dataset.outliers
    lines: loss
