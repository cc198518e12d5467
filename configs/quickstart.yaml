# Which optimizer fits logistic regression best in 50 epochs? Each one's learning rate is tuned.
dataset: breast_cancer
model: linear_classifier
loss: logistic
optimizer: [gd, subgradient, sgd, momentum, nesterov, adagrad, adadelta, adam]
training:
  schedule: linear  # the rate decays to zero, which quiets the noise of the last steps
seeds: 5
