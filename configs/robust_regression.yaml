# A tenth of the training targets are wild. Compare the held-out error of the three losses.
dataset: {name: synthetic_regression, rows: 2000, features: 10, outliers: 0.1}
model: linear_regressor
loss: [squared, absolute, huber]
optimizer: [sgd, adam]
training: {schedule: linear}
