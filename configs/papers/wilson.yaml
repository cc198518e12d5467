# Adaptive methods fit every training row, and call every test row positive (Wilson et al. 2017).
dataset:
  name: wilson
  rows: 200
  positive_share: [0.6, 0.75, 0.9]
  split: {validation: 0, test: 0.5}
model: {name: linear_classifier, l2: 0, intercept: false}
loss: {name: squared, scale: 0.5}
optimizer:
  - {name: gd, lr: 0.5}
  - {name: momentum, lr: 0.1}
  - {name: nesterov, lr: 0.1}
  - {name: adagrad, lr: 0.1, eps: 1e-8}
  - {name: rmsprop, lr: 0.001}
  - {name: adam, lr: 0.01}
training: {epochs: 2000, batch_size: full}
seeds: 1  # a full batch leaves nothing to chance
figures:
  - title: Adaptive methods fit, and fail to generalise
    show: [test_error, train_error]
    against: dataset.positive_share
