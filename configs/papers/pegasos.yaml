# With the step 1/(l2·t), an SVM's gap falls like 1/t (Shalev-Shwartz et al. 2007).
dataset: {name: unit_sphere, rows: 500, features: 10, split: none}
model: {name: linear_classifier, l2: 0.01, intercept: false}
loss: hinge
optimizer:
  - pegasos
  - {name: sgd, lr: 0.1, label: sgd at a constant rate}
training: {epochs: 200, batch_size: 1, sampling: replacement}  # 100,000 steps
figures:
  - title: Pegasos
    show: gap
    against: steps
    log: true
