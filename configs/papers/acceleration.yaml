# Gradient descent needs steps in proportion to the condition number κ, and Nesterov's method to √κ.
dataset: {name: quadratic, features: 50, condition: [100, 1000, 10000], split: none}
model: {name: linear_regressor, intercept: false}
loss: {name: squared, scale: 0.5}
optimizer:  # momentum (√κ − 1)/(√κ + 1)
  - {name: gd, lr: 1}
  - {name: nesterov, lr: 1, momentum: 0.8181818, label: nesterov for 100}
  - {name: nesterov, lr: 1, momentum: 0.9386931, label: nesterov for 1000}
  - {name: nesterov, lr: 1, momentum: 0.9801980, label: nesterov for 10000}
training: {epochs: 70000, batch_size: full}
seeds: 1
figures:
  - title: Acceleration
    show: gap
    against: steps
    log: true
