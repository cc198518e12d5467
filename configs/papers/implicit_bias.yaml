# On separable rows, gradient descent turns toward the SVM, and adaptive methods do not (Soudry et al. 2018).
dataset: {path: implicit_bias.csv, split: none, standardize: false}
model: {name: linear_classifier, l2: 0, intercept: false}
loss: {name: logistic, base: e}
optimizer:
  - {name: gd, lr: 0.85}
  - {name: adagrad, lr: 0.1}
  - {name: adam, lr: 0.01}
training: {epochs: 10000, batch_size: full}
seeds: 1
figures:
  - title: The angle to the SVM
    show: [angle, objective]
    against: steps
    log: true
    reference: [0.9615, 0.1923]  # the hard-margin SVM
