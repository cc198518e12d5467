# At one constant rate, SGD stalls in its own noise, while SAGA and SVRG converge linearly.
dataset: {name: unit_sphere, rows: 500, features: 10, split: none}
model: {name: linear_classifier, l2: 0.01, intercept: false}
loss: {name: logistic, base: e}
optimizer:  # 1/(3L), where L = 1/4 + l2
  - {name: sgd, lr: 1.282}
  - {name: saga, lr: 1.282}
  - {name: svrg, lr: 1.282}  # a round costs three passes
training: {epochs: 30, batch_size: 1, sampling: replacement}
figures:
  - title: Variance reduction
    show: gap
