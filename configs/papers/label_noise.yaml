# What flipped training labels do to the hinge, logistic, exponential and 0-1 losses.
dataset:
  name: synthetic_classification
  rows: 5000
  features: 10
  noise: 0
  label_noise: [0, 0.05, 0.1, 0.2, 0.3]
  split: {validation: 0.1, test: 0.7}  # many clean test rows, to measure small differences
model: linear_classifier
loss: [hinge, logistic, exponential, zero_one]
optimizer: [exact, direct_search]  # each loss is taken by the one that can
seeds: 3
figures:
  - title: Losses under flipped labels
    show: test_error
    against: dataset.label_noise
    lines: loss
