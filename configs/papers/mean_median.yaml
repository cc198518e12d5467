# Fit one number to 1, 2, 3, 4 and 40: the squared loss finds the mean, and the absolute loss the median.
dataset: {path: mean_median.csv, split: none, standardize: false}
model: {name: linear_regressor, intercept: false}
loss: [squared, absolute, huber]
optimizer: {name: gd, lr: 0.1}
training: {epochs: 400, schedule: linear}
seeds: 1
figures:
  - title: Mean against median
    show: weights
    against: steps
    lines: loss
