# A support vector machine is a linear classifier with the hinge loss and an l2 penalty.
dataset: breast_cancer
model: {name: linear_classifier, l2: 0.01}
loss: hinge
optimizer: [subgradient, sgd, momentum, adagrad, adam]
training: {epochs: 100, schedule: linear}
