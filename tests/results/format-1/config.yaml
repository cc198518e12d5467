name: format-1
dataset:
  path: /data/sizes.csv
  polynomial: 1
  split: {validation: 0.2, test: 0.2, column: null, group: null, time: null}
  seed: 0
model: {name: linear_classifier, l2: auto, l1: 0.0, intercept: true}
loss:
- {name: logistic, base: 2.0, scale: 1.0}
- {name: hinge, scale: 1.0}
optimizer:
- {name: sgd, weight_decay: 0.0}
- {name: exact}
training: {epochs: 3, batch_size: 4, sampling: shuffle, schedule: constant, warmup: 0.0, average: 0.0}
tuning: {goal: objective, trials: 3}
seeds: 2
folds: 2
refit: true
# Hashes of the data as it was: {"/data/sizes.csv": "e2a4218d93cc5ec931cfafcd9bef5d6b"}
