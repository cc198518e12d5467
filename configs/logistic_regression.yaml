# Logistic regression on correlated features, where momentum and scaling have something to do.
dataset: {name: synthetic_classification, rows: 5000, features: 50, condition: 1000}
model: linear_classifier
loss: {name: logistic, base: e}
optimizer:
  - sgd
  - nesterov
  - rmsprop
  - {name: adam, beta2: [0.99, 0.999]}             # a list is searched, along with the rate
  - {name: adam, lr: 1e-3, label: adam-untuned}    # a single rate is used as given
training: {epochs: 30, schedule: linear}
